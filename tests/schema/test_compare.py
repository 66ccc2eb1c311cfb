import pyarrow as pa
import pyarrow.compute as pc

from formatlab.schema.compare import same_values


def test_values_hidden_under_a_null_struct_do_not_count():
    def struct(*texts):
        return pa.StructArray.from_arrays([pc.run_end_encode(pa.array(texts))], ["r"], mask=pa.array([False, True]))

    assert same_values(struct("a", "b"), struct("a", "c"))
    assert not same_values(struct("a", "b"), struct("c", "b"))
