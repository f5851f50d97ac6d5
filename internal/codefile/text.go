package codefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	delimiters = ",;\t"
	// headerSearchBytes keeps the trial of each delimiter short, whatever the file holds.
	headerSearchBytes = 2 * maxRecordBytes
)

// textFile is a CSV, a TSV or a plain list.
type textFile struct {
	file    io.ReaderAt
	size    int64
	charset encoding.Encoding
}

func (f textFile) read(visit func(Row) error) ([]string, error) {
	rows := f.split(f.delimiter(), f.size)
	top, err := topOf(rows)
	if err != nil {
		return nil, err
	}
	layout, err := layoutOf(top)
	if err != nil {
		return nil, err
	}
	layout.delimited = true
	if err := f.checkRowCount(layout, rows); err != nil {
		return nil, err
	}
	return layout.read(rows, visit)
}

// split reads the records in the file's first bytes.
func (f textFile) split(delimiters string, first int64) records {
	return func(yield func(record, error) bool) {
		text := transform.NewReader(io.NewSectionReader(f.file, 0, first), unicode.BOMOverride(f.charset.NewDecoder()))
		newSplitter(text, delimiters).each(yield)
	}
}

// delimiter returns the one that brings out a header of several columns. A file of one column
// is split at all of them, so that a second value on a line never becomes part of the code.
func (f textFile) delimiter() string {
	best, chosen := loneCodeHeading, delimiters
	for _, delimiter := range delimiters {
		// An error may only mean the wrong delimiter. A real one comes again when the file is read.
		top, _ := topOf(f.split(string(delimiter), min(f.size, headerSearchBytes)))
		if _, sign := findHeader(top); sign > best {
			best, chosen = sign, string(delimiter)
		}
	}
	return chosen
}

// checkRowCount refuses a file of too many rows before any is visited. Counting line ends costs
// next to nothing and clears nearly every file; only the others are split an extra time.
func (f textFile) checkRowCount(layout layout, rows records) error {
	var feeds, returns int
	source, chunk := io.NewSectionReader(f.file, 0, f.size), make([]byte, 32<<10)
	for {
		n, err := source.Read(chunk)
		feeds += bytes.Count(chunk[:n], []byte{'\n'})
		returns += bytes.Count(chunk[:n], []byte{'\r'})
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("read code file: %w", err)
		}
	}
	if max(feeds, returns) < MaxRows {
		return nil
	}
	return layout.eachBelowHeader(rows, func(record) error { return nil })
}
