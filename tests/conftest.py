from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    phases=[Phase.explicit, Phase.generate],  # shrinking a failure takes minutes: ask for the profile "shrinking"
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("shrinking", settings.get_profile("seeded"), phases=list(Phase))
settings.load_profile("seeded")
