"""A column that could mean two things stops only the code that uses it."""

import copy
import json

import pytest

from functionz.core.errors import InputError
from functionz.tables import query, read_frame, read_table

SALES = "Due Day,units\n01/02/2024,2\n03/04/2024,3\n"


def test_a_row_refuses_only_the_cell_in_doubt(saved, heard):
    row, other = read_table(saved(SALES))
    assert (row["units"], json.dumps(row)) == (2, '{"Due Day": "01/02/2024", "units": 2}')
    for use in (row.__getitem__, row.get, row.copy().get, copy.deepcopy(row).get):
        with pytest.raises(InputError, match="could be 2024-02-01 or 2024-01-02"):
            use("due_day")
    row["due day"] = "soon"
    assert row["Due Day"] == "soon"
    with pytest.raises(InputError):
        other["Due Day"]
    assert [(doubt.column, doubt.safe) for doubt in heard.unused] == [("Due Day", "text=Due Day")]


def test_a_frame_is_refused_where_the_code_names_the_column(saved, heard):
    path = saved(SALES)
    assert read_frame(path)["Due Day"].tolist() == ["01/02/2024", "03/04/2024"]
    heard.names = {"due_day"}
    for read in (read_frame, lambda path: query("select * from t", t=path)):
        with pytest.raises(InputError, match="could be"):
            read(path)


def test_a_query_is_refused_where_it_names_the_column(saved, heard):
    for table in (path := saved(SALES), read_table(path)):
        assert query("select sum(units) n from t", t=table).n[0] == 5
        with pytest.raises(InputError, match="could be"):
            query("select month(due_day) from t", t=table)


def test_a_program_of_the_users_own_is_warned(saved):
    with pytest.warns(UserWarning, match="dayfirst"):
        read_frame(saved(SALES))


def test_a_choice_made_in_code_is_said_and_the_users_beats_it(saved, heard):
    path = saved(SALES)
    assert read_table(f"{path}::dayfirst=false", dayfirst=True)[0]["Due Day"] == "2024-01-02"
    assert read_table(saved("day\n13/02/2024\n", "clear.csv"), dayfirst=True) == [{"day": "2024-02-13"}]
    assert heard.said == []
    assert read_table(path, dayfirst=True)[0]["Due Day"] == "2024-02-01"
    assert heard.said == [
        "assumption: In column 'Due Day', '01/02/2024' is taken to be 2024-02-01. "
        "If it is not, add ::dayfirst=false to the file's name."
    ]


def test_a_total_that_does_not_add_up_is_left_out_and_doubts_its_columns(saved, heard):
    rows = read_table(saved("Report\n\nname,x,y\np,1,5\nq,2,6\nTotal,9,\n\nSource: the ledger\n"))
    assert [(row["name"], row["y"]) for row in rows] == [("p", 5), ("q", 6)]
    assert [(doubt.column, doubt.safe) for doubt in heard.unused] == [("x", "totals=drop")]
    assert heard.said == [
        "note: data.csv: left out 1 row above the table ('Report'); 1 row of totals ('Total, 9'); "
        "1 row below the table ('Source: the ledger')."
    ]


def test_a_first_row_of_data_is_kept_with_a_note(saved, heard):
    assert read_table(saved("p,1.5\nq,2.5\n"))[0] == {"column_1": "p", "column_2": 1.5}
    assert "::header=1" in heard.said[0]
