"""Well-known distributions: the only ones that are installed when nobody has seen their names."""

from __future__ import annotations

import re

# Imported under the distribution's own name.
_SAME_NAME = """
aiofiles aiohttp akshare altair anthropic arrow babel bcrypt black bokeh boto3 cachetools cairosvg certifi chardet
charset_normalizer click colorama cowsay cryptography cssselect dashscope defusedxml docx2txt docxtpl duckdb ebooklib
emoji exifread faker fastapi feedparser filelock filetype flask folium geopandas geopy gradio h5py html2text html5lib
httpx humanize icalendar idna imagehash imageio img2pdf inflection jieba jinja2 jmespath joblib jsonschema lightgbm
loguru lxml mammoth markdown markdownify markitdown markupsafe matplotlib more_itertools moviepy mpmath msgpack mutagen
natsort networkx nltk numba numpy openai openpyxl orjson packaging pandas paramiko pdf2docx pdf2image pdfplumber
pendulum piexif pikepdf pillow_heif playwright plotly polars prettytable psutil py7zr pyarrow pyautogui pydantic pydub
pyecharts pyfiglet pygame pygments pymongo pymupdf pymysql pyparsing pypdf pypdf2 pypdfium2 pyperclip pypinyin
pytesseract pytest python_calamine pytz pyxlsb pyzbar qrcode rapidfuzz rarfile redis regex reportlab requests rich
schedule scipy scrapy seaborn selenium send2trash setuptools shapely simplejson six sortedcontainers soundfile
sqlalchemy statsmodels streamlit sympy tabulate tenacity termcolor tiktoken toml tomli tomlkit torch tqdm trafilatura
transformers typer typing_extensions tzdata tzlocal ujson unidecode urllib3 uvicorn watchdog wcwidth weasyprint
websockets wordcloud xarray xgboost xlrd xlsxwriter xlwt xmltodict yfinance yt_dlp
"""

# Guessing from these imports would install nothing, or somebody else's package.
_OTHER_NAME = {
    "attr": "attrs",
    "attrs": "attrs",
    "barcode": "python-barcode",
    "Bio": "biopython",
    "bs4": "beautifulsoup4",
    "camelot": "camelot-py",
    "Crypto": "pycryptodome",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "dns": "dnspython",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "ffmpeg": "ffmpeg-python",
    "fitz": "pymupdf",
    "fontTools": "fonttools",
    "fpdf": "fpdf2",
    "frontmatter": "python-frontmatter",
    "git": "gitpython",
    "github": "pygithub",
    "google.genai": "google-genai",
    "google.protobuf": "protobuf",
    "googleapiclient": "google-api-python-client",
    "jwt": "pyjwt",
    "magic": "python-magic",
    "markdown_it": "markdown-it-py",
    "mpl_toolkits": "matplotlib",
    "mysql.connector": "mysql-connector-python",
    "odf": "odfpy",
    "OpenSSL": "pyopenssl",
    "pdfminer": "pdfminer.six",
    "PIL": "pillow",
    "pkg_resources": "setuptools",
    "pptx": "python-pptx",
    "psycopg2": "psycopg2-binary",
    "pylab": "matplotlib",
    "pythoncom": "pywin32",
    "readability": "readability-lxml",
    "ruamel.yaml": "ruamel.yaml",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "slugify": "python-slugify",
    "tabula": "tabula-py",
    "websocket": "websocket-client",
    "win32api": "pywin32",
    "win32com": "pywin32",
    "win32con": "pywin32",
    "win32gui": "pywin32",
    "yaml": "pyyaml",
}


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


_DISTRIBUTIONS = {normalized(name) for name in [*_SAME_NAME.split(), *_OTHER_NAME.values()]}


def distribution_for(module: str) -> str | None:
    return _OTHER_NAME.get(module) or (normalized(module) if module.lower() in _SAME_NAME.split() else None)


def name_in(requirement: str) -> str:
    return normalized(re.split(r"[^\w.-]", requirement)[0])


def is_trusted(requirement: str, named: list[str]) -> bool:
    """Whether it is a well-known distribution or one of `named`. A URL or a path is neither, whatever its name."""
    return name_in(requirement) in {*_DISTRIBUTIONS, *map(name_in, named)} and not re.search(r"[@/\\]", requirement)
