import subprocess
import sys
from decimal import Decimal

import pandas as pd
import pytest

from functionz.core.errors import InputError
from functionz.files import database, query, read_frame, reading
from functionz.files.database import SQLError

SALES = "Region,Unit Price,qty,day,paid\nNorth,1.5,2,2024-01-15,true\nSouth,2.5,,2024-02-03,false\n"


def test_a_frame_has_ordinary_dtypes(saved):
    frame = read_frame(saved(SALES))
    assert list(map(str, frame.dtypes)) == ["str", "float64", "float64", "datetime64[us]", "bool"]
    result = query("select sum(qty) total, max(qty) most, null::int none from t", t=saved(SALES))
    assert list(map(str, result.dtypes)) == ["int64", "int64", "float64"]


def test_a_retyped_header_still_works(saved, heard):
    heard.names = {"unit_price"}
    assert read_frame(saved(SALES)).unit_price.sum() == 4
    assert query("select * from t", t=saved(SALES)).unit_price.sum() == 4
    assert query("select sum(unit_price * QTY) n from t", t=saved(SALES)).n[0] == 3


def test_files_frames_and_rows_are_joined(saved):
    bosses = pd.DataFrame({"region": ["North", "South"], "boss": ["Ann", "Bo"]}).set_index("region")
    rates = [{"boss": "Ann", "code": "12", "rate": Decimal("0.5"), "tags": {"team": "a"}}, {"boss": "Bo"}]
    result = query(
        "select boss, code, rate, tags->>'team', month(day) from s join b using (region) join r using (boss) "
        "order by boss",
        s=saved(SALES),
        b=bosses,
        r=rates,
    )
    assert result.values.tolist()[0] == ["Ann", "12", 0.5, "a", 1]


def test_a_faulty_query_is_explained_with_the_columns(saved):
    with pytest.raises(SQLError, match="revenue") as failure:
        query("select revenue from t", t=saved(SALES))
    assert '"Unit Price"' in failure.value.hint
    with pytest.raises(InputError, match="must be a path, a DataFrame or a list of rows"):
        query("from t", t=5)


def test_sql_opens_no_file_and_no_extension_by_itself(saved):
    for sql in (f"from read_csv('{saved(SALES)}')", "load httpfs"):
        with pytest.raises(SQLError, match="cannot open files or load extensions"):
            query(sql)
    settings = "autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access"
    assert not query(f"select {', '.join(f'current_setting({name!r})' for name in settings)}").values.any()


def test_progress_is_told_while_duckdb_works(saved, heard, monkeypatch):
    monkeypatch.setattr(reading, "SMALL_BYTES", 0)
    monkeypatch.setattr(database, "_QUIET_BYTES", 0)
    monkeypatch.setattr(database, "_TICK_SECONDS", 0.001)
    path = saved("n\n" + "1\n" * 500_000)
    assert query("select sum(n) n from t", t=path).n[0] == 500_000
    assert heard.done
    assert all(0 <= share <= 1 for share in heard.done)


def test_a_small_file_needs_neither_pandas_nor_duckdb(saved):
    code = (
        "import sys; from functionz.files import profiles, read_table;"
        "[read(sys.argv[1]) for read in (read_table, profiles.glance, profiles.profile)];"
        "print({'pandas', 'duckdb', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, saved(SALES)], text=True).strip() == "set()"
