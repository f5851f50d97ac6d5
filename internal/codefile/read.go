// Package codefile reads lists of codes as people and other coupon systems save them, and writes
// tables that a spreadsheet opens without changing them.
//
// A file is refused if reading it would drop a cell that could change who may use a code, when, or for
// how much, unless the user has asked to ignore that column.
//
// Reading has four steps. text.go or xlsx_*.go splits the file into records. header.go finds the header.
// layout.go gives each column a use, from the known headings in headings.go. rows.go parses each record,
// with status.go, dates.go and amount.go. The "key" is the column that every row needs: the code, or the
// id in a list of users.
package codefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/dibs/dibs/coupon"
)

// Limits on a file that is read. Titles, headers and empty rows do not count as rows.
const (
	MaxBytes = 256 << 20
	MaxRows  = 10_000_000

	maxRecordBytes = 1 << 20
	maxColumns     = 16_384
)

// Options say how to read a file.
type Options struct {
	// Encoding is the WHATWG label for text without a byte-order mark. Empty means UTF-8.
	Encoding string
	// Sheet names the sheet of a workbook, and is needed if several hold rows.
	Sheet string
	// Map gives columns their fields, each as "Heading:field". "column C" names one by its letter.
	Map []string
	// Ignore names the columns to leave out. "*" takes all that would otherwise be unknown.
	Ignore []string
	// Kind says what the file lists: by default codes to import. A pool's codes are kept as they are written.
	Kind coupon.JobKind
	// Campaign gives the time zone, the currency and the reward. It is required.
	Campaign *coupon.Campaign
}

// Row is one row below the header.
type Row struct {
	coupon.ImportRow
	// Problem says why the row is invalid, without repeating a code or an id. An invalid row has
	// only Line and Problem.
	Problem string
}

// Sample is the top of a file.
type Sample struct {
	// Sheets are those of a workbook that hold rows, and Sheet is the one that was read.
	Sheets  []string
	Sheet   string
	Columns []coupon.Column
	// Rows are the first below the header as the file shows them, with a cell for each of Columns.
	Rows [][]string
}

// Widen replaces the sample's columns with those of the whole file, if there are any. The sample lacks a column
// whose first value is far down.
func (s *Sample) Widen(columns []coupon.Column) {
	if len(columns) == 0 {
		return
	}
	for i, row := range s.Rows {
		cells := make(map[string]string, len(row))
		for place, column := range s.Columns {
			cells[column.Heading] = row[place]
		}
		s.Rows[i] = make([]string, len(columns))
		for place, column := range columns {
			s.Rows[i][place] = cells[column.Heading]
		}
	}
	s.Columns = columns
}

// table is the rows of a text file or of one sheet.
type table struct {
	rows records
	// delimited is true for a text file, where an unquoted delimiter can shift values into the wrong columns.
	delimited bool
	// mayBeTooLong says that the rows should be counted before any is visited.
	mayBeTooLong bool
	sheets       []string
	sheet        string
	// merged gives, for a column, the last line on which a cell begins that spans several rows.
	// It is filled once the rows have been read to their end.
	merged map[int]int64
}

var (
	zipSignature = []byte("PK\x03\x04")
	oleSignature = []byte("\xd0\xcf\x11\xe0")

	errTooManyBytes = coupon.Refuse(coupon.TooLarge, "The file is larger than 256 MiB. Split it into several.")
	errTooManyRows  = coupon.Refuse(coupon.TooLarge, "The file has more than 10,000,000 rows. Split it into several.")
)

// Read calls visit for each row of a CSV, TSV, plain list or xlsx file, and returns what became
// of its columns. A workbook is opened again by the file's name.
//
// A fault of the whole file is a *coupon.Error, and can come after some rows were visited. An
// error from visit stops the reading and is returned as it is.
func Read(file *os.File, options Options, visit func(Row) error) (columns []coupon.Column, err error) {
	err = withTable(file, options, func(source table, cfg config) error {
		layout, err := newLayout(source, cfg)
		if err != nil {
			return err
		}
		if err := layout.read(visit); err != nil {
			return err
		}
		columns = layout.report()
		return nil
	})
	return columns, err
}

// Peek returns the first rows of a file and what Read would make of the columns, as far as the
// top of the file shows. With a refusal, it still returns as much as it has.
func Peek(file *os.File, options Options, rows int) (sample Sample, err error) {
	err = withTable(file, options, func(source table, cfg config) error {
		sample.Sheets, sample.Sheet = source.sheets, source.sheet
		layout, err := newLayout(source, cfg)
		if err != nil {
			return err
		}
		sample.Rows, err = layout.firstRows(rows)
		sample.Columns = layout.report()
		return cmp.Or(err, layout.refusal())
	})
	return sample, err
}

// withTable opens the file as a table and calls use. It removes a workbook's temporary files afterwards.
func withTable(file *os.File, options Options, use func(table, config) error) error {
	info, err := file.Stat()
	if err != nil {
		return readFailure(err)
	}
	if err := CheckSize(info.Size()); err != nil {
		return err
	}
	charset, err := htmlindex.Get(cmp.Or(options.Encoding, "utf-8"))
	if err != nil {
		return coupon.Invalid("encoding", "must be a WHATWG label such as utf-8, utf-16le or windows-1252: "+
			"use euc-kr for cp949, shift_jis for cp932, gbk for cp936 and big5 for cp950")
	}
	cfg, err := newConfig(options)
	if err != nil {
		return err
	}
	signature := make([]byte, len(zipSignature))
	if _, err := file.ReadAt(signature, 0); err != nil && !errors.Is(err, io.EOF) {
		return readFailure(err)
	}
	switch {
	case bytes.Equal(signature, zipSignature):
		book, err := openWorkbook(file, info.Size())
		if err != nil {
			return err
		}
		defer book.close()
		return use(book.table(options.Sheet), cfg)
	case bytes.Equal(signature, oleSignature):
		return badFile("is an xls workbook or has a password: save it as xlsx or CSV, without one")
	case options.Sheet != "":
		return coupon.Invalid("sheet", "is only for an xlsx workbook, and the file is text")
	}
	source, err := textFile{file, info.Size(), charset}.table(cfg)
	if err != nil {
		return err
	}
	return use(source, cfg)
}

// CheckSize refuses a file of more than MaxBytes.
func CheckSize(size int64) error {
	if size > MaxBytes {
		return errTooManyBytes
	}
	return nil
}

func badFile(format string, args ...any) error {
	return coupon.Invalid("file", fmt.Sprintf(format, args...))
}

func readFailure(err error) error { return fmt.Errorf("read code file: %w", err) }
