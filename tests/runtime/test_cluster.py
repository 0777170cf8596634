"""Against real worker processes on the loopback address."""

import os
import signal
import socket

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import surveyml
from surveyml import Study, api
from surveyml.runtime import cluster
from surveyml.runtime.workers import Workers

X = ["age", "trust", "region"]


@pytest.fixture(scope="module")
def address():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local:
        yield local.scheduler_address


def assert_same(first, second):
    assert first.summary == second.summary
    for name in first.tables.keys() - {"timing"}:
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], check_exact=True)


@pytest.mark.parametrize(
    ("analysis", "options"),
    [("compare", {"weights": "wt", "folds": 3, "learning_curve": True}), ("select", {"interactions": True})],
)
def test_a_cluster_gives_the_local_results(people, address, analysis, options):
    run = getattr(surveyml, analysis)
    assert_same(run(people, "voted", X, scheduler=address, **options), run(people, "voted", X, **options))


def test_data_goes_to_the_workers_once(people, address, monkeypatch):
    sizes, scatter = [], Client.scatter

    def counting(client, data, **options):
        sizes.extend(part.nbytes for part in data.values())
        return scatter(client, data, **options)

    monkeypatch.setattr(Client, "scatter", counting)
    many = pd.concat([people.assign(trust=people.trust + copy / 1000) for copy in range(10)])
    surveyml.compare(
        many, "score", X, models="elastic_net", learning_curve=True, importance="none", scheduler=address
    )
    assert sizes.count(2400 * 3 * 8) == 1


@pytest.mark.parametrize("victims", [1, 2])
def test_workers_killed_mid_run_lose_nothing(people, address, victims):
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        doomed = list(client.run(os.getpid).values())[:victims]

    def kill(stage, done, total):
        while done == 2 and doomed:
            os.kill(doomed.pop(), signal.SIGTERM)

    options = {"outcome": "score", "predictors": X, "models": "forest"}
    results = api.perform(Study(**options, scheduler=address), people, Workers(progress=kill))
    assert not doomed
    assert_same(results, surveyml.compare(people, **options))


def test_an_unreachable_scheduler_is_a_clear_error(people, monkeypatch):
    monkeypatch.setattr(cluster, "MAX_CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(surveyml.InputError, match="Cannot reach a Dask scheduler at tcp://127"):
            surveyml.compare(people, "score", X, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
