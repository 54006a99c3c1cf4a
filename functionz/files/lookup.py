"""Finding a value in a table."""

from __future__ import annotations

from functionz.files.reading import query
from functionz.files.rows import fold

_HOLDING = """
    select name, mode(cell)
    from (unpivot (select columns(*)::varchar from t) on columns(*) into name name value cell)
    where lower(cell) in (select lower(text) from wanted) group by all
"""


def spellings(location: str, text: str) -> dict[str, str]:
    """For each column that holds `text` in any case, by its folded name, how that column spells it."""
    import pandas as pd

    found = query(_HOLDING, t=location, wanted=pd.DataFrame({"text": [text]}))
    return {fold(name): cell for name, cell in found.itertuples(index=False)}
