package codefile

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"encoding/xml"
	"io"
	"strconv"

	"github.com/dibs/dibs/internal/coupon"
)

// MaxSheetRows is how many rows an xlsx file holds below its header.
const MaxSheetRows = 1<<20 - 1

// ErrSheetFull refuses a row past MaxSheetRows.
var ErrSheetFull = coupon.Refuse(coupon.TooLarge, "An xlsx sheet holds at most 1,048,575 rows. Ask for CSV instead.")

const (
	schemas       = "http://schemas.openxmlformats.org/"
	sheetSchema   = schemas + "spreadsheetml/2006/main"
	linkSchema    = schemas + "officeDocument/2006/relationships"
	partType      = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	relationships = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
)

// workbookParts is a workbook up to its first row. Style 1 is the text format (49) with the mark
// of a typed apostrophe, so a cell stays text even when someone edits it.
var workbookParts = []struct{ name, content string }{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + partType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + partType + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + partType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", relationships +
		`<Relationship Id="rId1" Type="` + linkSchema + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook xmlns="` + sheetSchema + `" xmlns:r="` + linkSchema + `">` +
		`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", relationships +
		`<Relationship Id="rId1" Type="` + linkSchema + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + linkSchema + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/styles.xml", `<styleSheet xmlns="` + sheetSchema + `">` +
		`<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
		`<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>` +
		`<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" quotePrefix="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
	{"xl/worksheets/sheet1.xml", `<worksheet xmlns="` + sheetSchema + `">` +
		`<sheetFormatPr defaultColWidth="30" defaultRowHeight="15"/><sheetData>`},
}

// sheetWriter sends rows out as they come. excelize would hold the sheet back until its end.
type sheetWriter struct {
	archive *zip.Writer
	sheet   *bufio.Writer
	rows    int
}

func newSheetWriter(to io.Writer, header []string) (Writer, error) {
	w := &sheetWriter{archive: zip.NewWriter(to)}
	w.archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(out, flate.BestSpeed)
	})
	var last io.Writer
	for _, part := range workbookParts {
		var err error
		if last, err = w.archive.Create(part.name); err != nil {
			return nil, err
		}
		if _, err := io.WriteString(last, xml.Header+part.content); err != nil {
			return nil, err
		}
	}
	w.sheet = bufio.NewWriterSize(last, writeBufferBytes)
	return w, w.Write(header)
}

func (w *sheetWriter) Write(cells []string) error {
	if w.rows > MaxSheetRows {
		return ErrSheetFull
	}
	w.rows++
	row := strconv.Itoa(w.rows)
	w.put(`<row r="`, row, `">`)
	for column, text := range cells {
		if text == "" {
			continue
		}
		w.put(`<c r="`, columnName(column), row, `" s="1" t="inlineStr"><is><t xml:space="preserve">`)
		if err := xml.EscapeText(w.sheet, []byte(escapeCellText(text))); err != nil {
			return err
		}
		w.put(`</t></is></c>`)
	}
	_, err := w.sheet.WriteString(`</row>`)
	return err
}

// put leaves errors to the next checked write: a bufio.Writer keeps its first.
func (w *sheetWriter) put(pieces ...string) {
	for _, piece := range pieces {
		_, _ = w.sheet.WriteString(piece)
	}
}

func (w *sheetWriter) Close() error {
	w.put(`</sheetData></worksheet>`)
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	return w.archive.Close()
}
