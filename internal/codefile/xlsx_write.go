package codefile

import (
	"archive/zip"
	"compress/flate"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/dibs/dibs/coupon"
)

// MaxSheetRows is how many rows an xlsx file holds below its header.
const MaxSheetRows = excelize.TotalRows - 1

// ErrSheetFull refuses a row past MaxSheetRows.
var ErrSheetFull = coupon.Refuse(coupon.TooLarge, "An xlsx sheet holds at most 1,048,575 rows. Ask for CSV instead.")

const (
	sheetName   = "Sheet1"
	textFormat  = 49
	columnWidth = 30
)

// sheetWriter sends nothing before Close. Until then, excelize keeps a large sheet in a temporary file.
type sheetWriter struct {
	book      *excelize.File
	folder    string
	sheet     *excelize.StreamWriter
	textStyle int
	rows      int
}

func newSheetWriter(to io.Writer, header []string) (_ Writer, err error) {
	folder, err := os.MkdirTemp("", TempPrefix)
	if err != nil {
		return nil, err
	}
	w := &sheetWriter{book: excelize.NewFile(excelize.Options{TmpDir: folder}), folder: folder}
	defer func() {
		if err != nil {
			w.Discard()
		}
	}()
	// By default, excelize would build the whole archive in memory.
	w.book.SetZipWriter(func(io.Writer) excelize.ZipWriter {
		archive := zip.NewWriter(to)
		archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) {
			return flate.NewWriter(out, flate.BestSpeed)
		})
		return archive
	})
	if w.textStyle, err = w.book.NewStyle(&excelize.Style{NumFmt: textFormat}); err != nil {
		return nil, err
	}
	// With QuotePrefix, a cell stays text even when someone edits it.
	w.book.Styles.CellXfs.Xf[w.textStyle].QuotePrefix = new(true)
	if err := w.book.SetSheetProps(sheetName, &excelize.SheetPropsOptions{DefaultColWidth: new(float64(columnWidth))}); err != nil {
		return nil, err
	}
	if w.sheet, err = w.book.NewStreamWriter(sheetName); err != nil {
		return nil, err
	}
	return w, w.Write(header)
}

func (w *sheetWriter) Write(cells []string) error {
	values := make([]any, len(cells))
	for column, text := range cells {
		switch {
		case text == "":
		case lostInWriting(text):
			values[column] = excelize.Cell{StyleID: w.textStyle, Value: escapedRuns(text)}
		default:
			values[column] = excelize.Cell{StyleID: w.textStyle, Value: text}
		}
	}
	return w.addRow(values)
}

func (w *sheetWriter) WriteFigures(cells []string) error {
	values := make([]any, len(cells))
	for column, text := range cells {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			values[column] = number
		} else {
			values[column] = text
		}
	}
	return w.addRow(values)
}

func (w *sheetWriter) addRow(values []any) error {
	if w.rows > MaxSheetRows {
		return ErrSheetFull
	}
	w.rows++
	return w.sheet.SetRow("A"+strconv.Itoa(w.rows), values)
}

func (w *sheetWriter) Close() error {
	defer w.Discard()
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	return w.book.Write(io.Discard)
}

func (w *sheetWriter) Discard() {
	_ = w.book.Close()
	_ = os.RemoveAll(w.folder)
}

var overlappingEscapes = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_x[0-9A-Fa-f]{4}_`)

func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
}

// lostInWriting reports whether excelize would change the text, and so make it another user's id.
func lostInWriting(text string) bool {
	return strings.ContainsFunc(text, outsideXML) || strings.Contains(text, "_x") && overlappingEscapes.MatchString(text)
}

// escapedRuns spells characters in the form _x001F_ that xlsx has for them. Each escape is cut
// into two runs of text, or excelize would escape it a second time.
func escapedRuns(text string) []excelize.RichTextRun {
	runs := []excelize.RichTextRun{{}}
	for _, r := range text {
		if last := &runs[len(runs)-1]; outsideXML(r) || r == '_' {
			last.Text += "_"
			runs = append(runs, excelize.RichTextRun{Text: fmt.Sprintf("x%04X_", r)}, excelize.RichTextRun{})
		} else {
			last.Text += string(r)
		}
	}
	return runs
}
