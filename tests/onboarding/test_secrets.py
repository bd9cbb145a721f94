def test_the_proposed_diff_is_masked_unless_asked_for(machine, onboard):
    machine.configure({"env": {"DATABASE": "hunter"}})
    masked = onboard("--backend-verified").json["diff"]
    assert "DATABASE" in masked and "hunter" not in masked
    assert "hunter" in onboard("--backend-verified", "--show-secrets").json["diff"]
