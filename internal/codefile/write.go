package codefile

import (
	"bufio"
	"io"
	"strings"

	"github.com/dibs/dibs/coupon"
)

// Format is a kind of file that can be written. Its value is also the file's extension.
type Format string

// The formats.
const (
	CSV  Format = "csv"
	XLSX Format = "xlsx"
)

const writeBufferBytes = 64 << 10

// ContentType returns the media type to serve the format under.
func (f Format) ContentType() string {
	if f == XLSX {
		return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	}
	return "text/csv; charset=utf-8"
}

// Writer writes a table row by row.
type Writer interface {
	// Write adds a row of text. It does not keep the slice.
	Write(cells []string) error
	// WriteFigures adds a row in which a number stays a number, so that it can be summed. It is not for users' text.
	WriteFigures(cells []string) error
	// Close completes the file and leaves the destination open.
	Close() error
	// Discard removes the temporary files of a table that will not be completed. After Close it
	// does nothing, so it can be deferred.
	Discard()
}

// NewWriter starts a table with its header.
func NewWriter(to io.Writer, format Format, header []string) (Writer, error) {
	switch format {
	case CSV:
		return newCSVWriter(to, header)
	case XLSX:
		return newSheetWriter(to, header)
	}
	return nil, coupon.Invalid("format", "must be csv or xlsx")
}

// csvWriter does its own quoting, because encoding/csv rewrites the line ends inside a cell.
type csvWriter struct {
	out  *bufio.Writer
	line []byte
}

func newCSVWriter(to io.Writer, header []string) (Writer, error) {
	w := &csvWriter{out: bufio.NewWriterSize(to, writeBufferBytes)}
	// Without a byte-order mark, Excel reads the file in the system's code page.
	_, _ = w.out.WriteString("\ufeff") // bufio returns an error again from the next write
	return w, w.Write(header)
}

func (w *csvWriter) Write(cells []string) error { return w.write(cells, escape) }

func (w *csvWriter) WriteFigures(cells []string) error {
	return w.write(cells, func(figure string) string { return figure })
}

func (w *csvWriter) write(cells []string, escape func(string) string) error {
	w.line = w.line[:0]
	for column, text := range cells {
		if column > 0 {
			w.line = append(w.line, ',')
		}
		if text = escape(text); strings.ContainsAny(text, delimiters+"\"\r\n") {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		w.line = append(w.line, text...)
	}
	w.line = append(w.line, "\r\n"...)
	_, err := w.out.Write(w.line)
	return err
}

func (w *csvWriter) Close() error { return w.out.Flush() }

// Discard has nothing to remove, since rows go out as they come.
func (w *csvWriter) Discard() {}
