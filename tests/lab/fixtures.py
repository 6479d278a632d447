"""Pytest fixtures for the lab, loaded as a plugin by tests/conftest.py."""

import os

import pytest

from tests.lab.cluster import Cluster
from tests.lab.node import Node
from tests.lab.programs import program

CLIENT_PROGRAMS = ("kustomize", "helm", "kubectl", "promtool")


@pytest.fixture(scope="session")
def lab_path(tmp_path_factory):
    """Put the lab's client programs first on PATH, and return their folder."""
    folder = tmp_path_factory.mktemp("lab-bin")
    for name in CLIENT_PROGRAMS:
        (folder / name).symlink_to(program(name))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        yield folder


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A running control plane, shared by the session."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture(scope="module")
def node():
    """A cluster that runs its pods. It lasts for one module, because they keep using the processor."""
    with Node() as running:
        yield running
