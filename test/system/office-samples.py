"""Writes the files that office.test.ts edits, with other libraries than those that edit them where there are any."""

from pathlib import Path

import docx
import pptx
import xlsxwriter
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from reportlab.pdfgen.canvas import Canvas

with xlsxwriter.Workbook("账本.xlsx") as book:
    sheet, money = book.add_worksheet("销售"), book.add_format({"num_format": "0.00"})
    sheet.add_table("A1:C3", {"columns": [{"header": name} for name in ("Item", "Price", "Double")]})
    for row, (item, price) in enumerate([("茶", 10), ("米", 20)], 2):
        sheet.write(f"A{row}", item)
        sheet.write(f"B{row}", price, money)
        sheet.write_formula(f"C{row}", f"=B{row}*2", money, price * 2)
    chart = book.add_chart({"type": "column"})
    chart.add_series({"values": "=销售!$B$2:$B$3"})
    sheet.insert_chart("E2", chart)
    sheet.insert_textbox("E20", "A shape, which openpyxl drops")
    totals = book.add_worksheet("Totals")
    totals.write_formula("A1", "=SUM(销售!C2:C3)", None, 60)
    totals.write_formula("A2", "=销售!B3", None, 20)
    totals.merge_range("A4:B4", "Merged")

document = docx.Document()
paragraph = document.add_paragraph()
paragraph.add_run("期限：").bold = True  # noqa: RUF001
for text in ("3", "0\xa0da", "ys, or 30 days."):
    paragraph.add_run(text).italic = True
document.sections[0].header.paragraphs[0].text = "[Name]"
document.add_table(1, 1).cell(0, 0).text = "[Name]"
document.save("合同.docx")

deck = pptx.Presentation()
title = deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text_frame.paragraphs[0]
for text in ("第三", "季度"):
    run = title.add_run()
    run.text, run.font.bold = text, True
deck.save("talk.pptx")

form = Canvas("form.pdf")
form.acroForm.textfield(name="name", x=100, y=700, width=150, height=24)
form.acroForm.checkbox(name="agree", x=100, y=650)
form.showPage()
form.drawString(100, 700, "second")
form.save()

# The computer may have no Chinese font. No real one has the last of these characters.
pen = TTGlyphPen(None)
pen.moveTo((0, 0))
pen.lineTo((500, 800))
pen.lineTo((900, 0))
pen.closePath()
font = FontBuilder(1000)
font.setupGlyphOrder([".notdef", "shape"])
font.setupCharacterMap(dict.fromkeys(map(ord, "茶米张三\U0010fff0"), "shape"))
font.setupGlyf(dict.fromkeys([".notdef", "shape"], pen.glyph()))
font.setupHorizontalMetrics(dict.fromkeys([".notdef", "shape"], (1000, 0)))
font.setupHorizontalHeader(ascent=800, descent=-200)
font.setupNameTable({"familyName": "Sample", "styleName": "Regular"})
font.setupOS2()
font.setupPost()
Path("~/.fonts").expanduser().mkdir(exist_ok=True)
font.save(Path("~/.fonts/sample.ttf").expanduser())
