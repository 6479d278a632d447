import os

import pytest


@pytest.fixture
def started(monkeypatch):
    commands = []
    monkeypatch.delenv("TRUEUP_STORE", raising=False)
    monkeypatch.setattr(os, "execve", lambda _, arguments, env: commands.append((arguments, env)))
    return commands


@pytest.mark.parametrize("option", ["--store", "--config"])
def test_a_mistyped_path_is_refused_before_anything_starts(trueup, started, option):
    run = trueup("notebook", option, "mistyped")
    assert (run.status, "mistyped" in run.stderr, started) == (2, True, [])


def test_the_config_beside_it_and_the_port_are_handed_on(trueup, started, tmp_path):
    (tmp_path / "trueup.toml").write_text("")
    trueup("collect", "--dump", "absent.json")
    trueup("notebook", "far/away", "--port", "9000")
    [(arguments, env)] = started
    assert ("--port=9000" in arguments, env["TRUEUP_CONFIG"]) == (True, str(tmp_path / "trueup.toml"))


def test_with_no_store_it_says_that_the_demo_is_shown(trueup, started):
    assert "synthetic demo" in trueup("notebook").stdout
    [(_, env)] = started
    assert "TRUEUP_STORE" not in env


def test_jupyterlab_gets_the_store_on_loopback_and_fetches_no_extensions(trueup, started, demo_store):
    assert "synthetic demo" not in trueup("notebook", "--store", demo_store).stdout
    [(arguments, env)] = started
    assert {"--ip=127.0.0.1", "--LabApp.extension_manager=readonly"} <= set(arguments)
    assert env["TRUEUP_STORE"] == str(demo_store)
