"""One real thing for each package, as someone would write it. Only their source is used, by `libraries`.

`folder` holds `FILES`, and `url` serves it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

FILES = {
    "sales.csv": "city,sold\nOslo,1\nRome,20\nOslo,3\n",
    "page.html": "<ul><li><a href='/a'>Tea</a><li><a href='/b'>Milk</a></ul>",
    "feed.xml": "<feed><item price='2'/><item price='5'/></feed>",
}
_TOTALS = {"Oslo": 4, "Rome": 20}


@dataclass(frozen=True)
class Chore:
    function: Callable[[str, str], object]
    package: str
    expected: object
    narrowest: tuple[str, ...]
    """The grants that it should be told to ask for, in order."""


CHORES: list[Chore] = []


def chore(package: str, expected: object, *narrowest: str):
    return lambda function: CHORES.append(Chore(function, package, expected, narrowest))


@chore("pandas", _TOTALS, "read:{folder}/sales.csv", "write:{folder}/totals.csv")
def total_by_city(folder, url):
    import pandas as pd

    totals = pd.read_csv(f"{folder}/sales.csv").groupby("city").sold.sum()
    totals.to_csv(f"{folder}/totals.csv")
    return totals


@chore("numpy", [2, 3])
def solve_equations(folder, url):
    import numpy as np

    return np.linalg.solve([[3, 1], [1, 2]], [9, 8]).round(6)


@chore("scipy", 3)
def find_minimum(folder, url):
    from scipy import optimize

    return round(optimize.minimize(lambda x: (x[0] - 3) ** 2, [0]).x[0], 3)


@chore("scikit-learn", ([2, 20], 1))
def cluster_and_classify(folder, url):
    from sklearn.cluster import KMeans
    from sklearn.ensemble import RandomForestClassifier

    points = [[1], [3], [19], [21]]
    groups = KMeans(2, random_state=0).fit(points)
    forest = RandomForestClassifier(n_jobs=-1, random_state=0).fit(points, [0, 0, 1, 1])
    return sorted(groups.cluster_centers_[:, 0].round(6)), forest.predict([[25]])[0]


@chore("statsmodels", 2)
def fit_a_line(folder, url):
    import statsmodels.formula.api as smf

    return round(smf.ols("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]}).fit().params["x"], 6)


@chore("duckdb", _TOTALS, "read:{folder}/sales.csv")
def total_by_sql(folder, url):
    import duckdb

    return dict(duckdb.sql(f"select city, sum(sold) from '{folder}/sales.csv' group by 1").fetchall())


@chore("polars", _TOTALS, "read:{folder}/sales.csv")
def total_lazily(folder, url):
    import polars as pl

    return dict(pl.scan_csv(f"{folder}/sales.csv").group_by("city").agg(pl.sum("sold")).collect().rows())


@chore("pyarrow", [1, 20, 3], "read:{folder}/sales.csv", "write:{folder}/sales.parquet")
def convert_to_parquet(folder, url):
    from pyarrow import csv, parquet

    parquet.write_table(csv.read_csv(f"{folder}/sales.csv"), f"{folder}/sales.parquet")
    return parquet.read_table(f"{folder}/sales.parquet")["sold"].to_pylist()


@chore("sqlalchemy", 7, "write:{folder}/shop.db")
def store_a_row(folder, url):
    import sqlalchemy as sa

    engine = sa.create_engine(f"sqlite:///{folder}/shop.db")
    stock = sa.Table("stock", sa.MetaData(), sa.Column("count", sa.Integer))
    stock.create(engine)
    with engine.begin() as db:
        db.execute(stock.insert(), {"count": 7})
    return engine.connect().scalar(stock.select())


@chore("openpyxl", 20, "write:{folder}/book.xlsx")
def edit_a_workbook(folder, url):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["Rome", 20])
    book.save(f"{folder}/book.xlsx")
    return openpyxl.load_workbook(f"{folder}/book.xlsx").active["B1"].value


@chore("xlsxwriter", True, "write:{folder}/chart.xlsx")
def chart_in_a_workbook(folder, url):
    import zipfile

    import xlsxwriter

    with xlsxwriter.Workbook(f"{folder}/chart.xlsx") as book:
        sheet, chart = book.add_worksheet(), book.add_chart({"type": "bar"})
        sheet.write_column("A1", [1, 20, 3])
        chart.add_series({"values": "=Sheet1!$A$1:$A$3"})
        sheet.insert_chart("C1", chart)
    return "xl/charts/chart1.xml" in zipfile.ZipFile(f"{folder}/chart.xlsx").namelist()


@chore("python-docx", "Sales")
def write_a_letter(folder, url):
    import docx

    letter = docx.Document()
    letter.add_heading("Sales")
    letter.save("letter.docx")
    return docx.Document("letter.docx").paragraphs[0].text


@chore("python-pptx", "Sales")
def make_a_slide(folder, url):
    from pptx import Presentation

    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Sales"
    deck.save("deck.pptx")
    return Presentation("deck.pptx").slides[0].shapes.title.text


@chore("reportlab", b"%PDF", "write:{folder}/invoice.pdf")
def print_an_invoice(folder, url):
    from pathlib import Path

    from reportlab.platypus import SimpleDocTemplate, Table

    SimpleDocTemplate(f"{folder}/invoice.pdf").build([Table([["Total", 24]])])
    return Path(f"{folder}/invoice.pdf").read_bytes()[:4]


@chore("pdfplumber", ("Total 24", 596), "read:{folder}/invoice.pdf")
def read_the_invoice(folder, url):
    import pdfplumber

    page = pdfplumber.open(f"{folder}/invoice.pdf").pages[0]
    return page.extract_text(), page.to_image().original.width


@chore("pypdf", 2, "read:{folder}/invoice.pdf", "write:{folder}/merged.pdf")
def merge_invoices(folder, url):
    import pypdf

    merged = pypdf.PdfWriter()
    for _ in range(2):
        merged.append(f"{folder}/invoice.pdf")
    merged.write(f"{folder}/merged.pdf")
    return len(pypdf.PdfReader(f"{folder}/merged.pdf").pages)


@chore("matplotlib", (480, 640, 4))
def draw_bars(folder, url):
    import matplotlib.pyplot as plt

    plt.bar(["Oslo", "Rome"], [4, 20])
    plt.savefig("bars.png")
    return plt.imread("bars.png").shape


@chore("seaborn", [2, 20])
def draw_means(folder, url):
    import seaborn as sns

    axes = sns.barplot(x=["Oslo", "Rome", "Oslo"], y=[1, 20, 3])
    axes.figure.savefig("means.svg")
    return [bar.get_height() for bar in axes.patches]


@chore("plotly", True)
def draw_for_a_browser(folder, url):
    from pathlib import Path

    import plotly.express as px

    px.bar(x=["Oslo", "Rome"], y=[4, 20]).write_html("bars.html")
    return '"Oslo"' in Path("bars.html").read_text()


@chore("pillow", (200, 150))
def make_a_thumbnail(folder, url):
    from PIL import Image, ImageDraw

    photo = Image.new("RGB", (4000, 3000), "white")
    ImageDraw.Draw(photo).text((10, 10), "Draft", fill="red")
    photo.thumbnail((200, 200))
    photo.save("small.jpg")
    return Image.open("small.jpg").size


@chore("opencv-python-headless", 1)
def count_shapes(folder, url):
    import cv2
    import numpy as np

    cv2.imwrite("dot.png", cv2.circle(np.zeros((900, 900), "uint8"), (450, 450), 200, 255, -1))
    smooth = cv2.GaussianBlur(cv2.imread("dot.png", cv2.IMREAD_GRAYSCALE), (5, 5), 0)
    return len(cv2.findContours(smooth, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


@chore("requests", FILES["sales.csv"], "host:{origin}")
def download(folder, url):
    import requests

    return requests.get(f"{url}/sales.csv", timeout=10).text


@chore("httpx", [200, 404], "host:{origin}")
async def check_links(folder, url):
    import asyncio

    import httpx

    async with httpx.AsyncClient(base_url=url) as client:
        replies = await asyncio.gather(client.head("/page.html"), client.head("/gone.html"))
    return [reply.status_code for reply in replies]


@chore("beautifulsoup4", {"Tea": "/a", "Milk": "/b"}, "host:{origin}")
def scrape_links(folder, url):
    from urllib.request import urlopen

    from bs4 import BeautifulSoup

    page = BeautifulSoup(urlopen(f"{url}/page.html"), "html.parser")
    return {link.get_text(): link["href"] for link in page.select("li a")}


@chore("lxml", 7, "read:{folder}/feed.xml")
def add_prices(folder, url):
    from lxml import etree

    return etree.parse(f"{folder}/feed.xml").xpath("sum(//item/@price)")


@chore("pyyaml", "port: 81\n")
def change_a_setting(folder, url):
    import yaml

    return yaml.safe_dump({"port": yaml.safe_load("port: 80")["port"] + 1})


@chore("jinja2", "Dear A &amp; B")
def fill_a_template(folder, url):
    import jinja2

    return jinja2.Template("Dear {{ name }}", autoescape=True).render(name="A & B")


@chore("python-dateutil", "2024-02-29T10:00:00+01:00")
def a_month_later(folder, url):
    from dateutil import parser, relativedelta, tz

    later = parser.parse("31 Jan 2024 9:00 UTC") + relativedelta.relativedelta(months=1)
    return later.astimezone(tz.gettz("Europe/Oslo")).isoformat()


@chore("pydantic", {"city": "Oslo", "sold": 4})
def validate_a_row(folder, url):
    import pydantic

    class Sale(pydantic.BaseModel):
        city: str
        sold: int

    return Sale.model_validate_json('{"city": "Oslo", "sold": "4"}').model_dump()


@chore("rapidfuzz", [1, 0])
def match_names(folder, url):
    from rapidfuzz import process

    return process.cdist(["Rom", "Olso"], ["Oslo", "Rome"], workers=-1).argmax(axis=1)
