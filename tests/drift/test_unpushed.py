CHECK = "git/unpushed"


def judged(trueup, clone, *flags):
    results = trueup.json("scan", clone.folder, *flags).of(CHECK)
    return {row["subject"]: row for row in results}


def test_work_on_another_branch_until_it_is_merged_and_pushed(trueup, clone):
    clone.commit({"a.txt": "1"})
    clone.git("switch", "-qc", "fix")
    clone.commit({"a.txt": "2"}, push=False)
    found = judged(trueup, clone)
    assert found["shop/main"]["verdict"] == "pass"
    assert (found["shop/fix"]["verdict"], found["shop/fix"]["severity"]) == ("fail", "warning")
    assert "1 commit not on origin/main" in found["shop/fix"]["message"]
    assert "fetched 0 min ago" in found["shop/fix"]["message"]

    clone.git("push", "-q", "origin", "fix")
    assert judged(trueup, clone)["shop/fix"]["severity"] == "info"
    clone.git("push", "-q", "origin", "fix:main")
    assert judged(trueup, clone)["shop/fix"]["verdict"] == "pass"


def test_no_alarm_when_detached_or_without_a_remote(trueup, clone):
    clone.commit({"a.txt": "1"})
    clone.git("switch", "-q", "--detach")
    clone.commit({"a.txt": "2"}, push=False)
    assert [row["verdict"] for row in judged(trueup, clone).values()] == ["pass"]
    clone.git("remote", "remove", "origin")
    assert judged(trueup, clone) == {}


def test_the_remote_is_asked_only_with_the_flag(trueup, clone):
    first = clone.commit({"a.txt": "1"})
    clone.commit({"a.txt": "2"})
    clone.git("--git-dir", str(clone.origin), "update-ref", "refs/heads/main", first)
    assert judged(trueup, clone)["shop/main"]["verdict"] == "pass"
    assert judged(trueup, clone, "--ask-remote")["shop/main"]["verdict"] == "fail"
    clone.origin.rename(clone.origin.with_name("gone"))
    assert judged(trueup, clone, "--ask-remote")["shop/main"]["verdict"] == "unknown"
