from formatlab.cli import main

main()
