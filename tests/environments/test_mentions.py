import pytest

from tests.support import write
from trueup.collectors.repo.checkout import Checkout
from trueup.collectors.repo.mentions import find_mentions


def found(folder, files):
    return list(find_mentions(Checkout(write(folder, files), ["Deployment"]), ["blue"], "infra"))


def test_folders_and_variable_files_declare_environments_but_modules_and_tests_do_not(tmp_path):
    paths = [
        "live/prod/vpc/terragrunt.hcl",
        "live/prod/eks/terragrunt.hcl",
        "app/staging.auto.tfvars",
        "app/terraform.tfvars",
        "app/dev.tf",
        "envs/blue/main.tf",
        "modules/qa/main.tf",
        "examples/uat/main.tf",
        "tests/main.tf",
    ]
    rows = found(tmp_path, dict.fromkeys(paths, "a = 1"))
    assert {(row.env, row.path) for row in rows} == {
        ("prod", "live/prod"),
        ("staging", "app/staging.auto.tfvars"),
        ("blue", "envs/blue"),
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_page_counts_where_it_names_an_environment(tmp_path, encoding):
    page = "# Environments\r\nWe test in production.\r\n| `qa` | a |\r\nUse the Blue cluster.\r\n"
    rows = found(tmp_path, {"a.md": page.encode(encoding), "CHANGELOG.md": page})
    assert {(row.path, row.env, row.line) for row in rows} == {("a.md", "qa", 3), ("a.md", "blue", 4)}


def test_cluster_names_are_read_where_they_are_written_out(tmp_path):
    text = 'resource "aws_eks_cluster" "a" {\n  name = "tools"\n}\nmodule "b" { cluster_name = var.name }'
    rows = found(tmp_path, {"main.tf": text})
    assert [(row.name, row.line) for row in rows] == [("tools", 2)]


def test_terraform_that_cannot_be_parsed_is_listed_as_unread(tmp_path):
    (row,) = found(tmp_path, {"broken.tf": "cluster_name = = {"})
    assert row.path == "broken.tf"
    assert "cluster names are not read: line 1" in row.reason
