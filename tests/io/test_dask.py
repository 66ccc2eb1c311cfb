import numpy as np
import pyarrow as pa
from distributed import Client, LocalCluster

import formatlab as fl
from tests.support import assert_same


def test_pieces_are_read_by_the_workers_of_a_cluster(tmp_path):
    table = pa.table({"id": np.arange(100_000)})
    fl.write(table, path := tmp_path / "t.avro", block_size=20_000)
    pieces = fl.splits(path, 60_000)
    settings = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        parts = client.gather(client.map(fl.read, pieces))
    assert len(parts) > 2
    assert_same(table, pa.concat_tables(parts))
