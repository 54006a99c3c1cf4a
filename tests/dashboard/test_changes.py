"""A change in the data, over REST."""

import json


def test_a_change_is_a_header_or_with_strict_an_error(fz, client, tmp_path):
    code = "def total(path):\n    return sum(row['weight'] for row in read_table(path))"
    fz.add_function("total", code=code, grants=f"read:{tmp_path}")

    def execute(unit, query=""):
        (path := tmp_path / "Köln.csv").write_text(f"weight\n5 {unit}\n6 {unit}\n")
        return client.post(f"/api/execute/total{query}", json={"path": str(path)})

    assert "X-Warnings" not in execute("kg").headers
    warned, stopped = execute("g"), execute("g", "?strict=true")
    assert json.loads(warned.headers["X-Warnings"]) == [
        "Köln.csv: column 'weight' is now in 'g', where it was in 'kg'."
    ]
    assert (warned.json, stopped.status_code, stopped.json["code"]) == (11, 400, 1103)
