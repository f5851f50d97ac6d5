// Package codefile reads lists of codes as people save them, and writes tables that a spreadsheet
// opens without changing them. Both directions stream, so memory does not grow with the file.
package codefile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/dibs/dibs/internal/coupon"
)

// Limits on a file that is read. Titles, headers and empty rows do not count as rows.
const (
	MaxBytes = 256 << 20
	MaxRows  = 10_000_000
)

// Row is one code of a file.
type Row struct {
	// Line counts from 1, as an editor or a spreadsheet does.
	Line int64
	// Code is in its stored form.
	Code   string
	UserID string
	Active bool
	// Problem says why the row is invalid, without repeating its text. An invalid row has only
	// Line and Problem.
	Problem string
}

// record is a row that is not empty, before its columns have a meaning.
type record struct {
	line  int64
	cells []cell
}

// records reads a table from its top each time it is ranged over. The cells of one record are
// overwritten by the next.
type records = iter.Seq2[record, error]

var (
	zipSignature = []byte("PK\x03\x04")
	oleSignature = []byte("\xd0\xcf\x11\xe0")

	errTooManyBytes = coupon.Refuse(coupon.TooLarge, "The file is larger than 256 MiB. Split it into several.")
	errTooManyRows  = coupon.Refuse(coupon.TooLarge, "The file has more than 10,000,000 rows. Split it into several.")
	errNoCodes      = badFile("has no codes")
)

// encodingLabels gives the WHATWG label for the names that Windows, Java and Python use instead.
var encodingLabels = map[string]string{
	"cp949": "euc-kr", "ms949": "euc-kr", "uhc": "euc-kr",
	"cp932": "shift_jis", "cp936": "gbk", "cp950": "big5", "cp874": "windows-874",
	"utf-8-sig": "utf-8", "latin-1": "latin1",
}

// Read calls visit for each row of a CSV, TSV, plain list or xlsx file, and returns the headings
// of the columns that it had no use for. The encoding applies to text without a byte-order mark;
// empty means UTF-8.
//
// A fault of the whole file is a *coupon.Error, and can come after some rows were visited. An
// error from visit stops the reading and is returned as it is.
func Read(file io.ReaderAt, size int64, encoding string, visit func(Row) error) (ignoredColumns []string, err error) {
	if err := CheckSize(size); err != nil {
		return nil, err
	}
	charset, err := htmlindex.Get(cmp.Or(encodingLabels[strings.ToLower(encoding)], encoding, "utf-8"))
	if err != nil {
		return nil, coupon.Invalid("encoding", "must be a name such as utf-8, utf-16le, euc-kr or windows-1252")
	}
	signature := make([]byte, len(zipSignature))
	if _, err := io.NewSectionReader(file, 0, size).ReadAt(signature, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("read code file: %w", err)
	}
	switch {
	case bytes.Equal(signature, zipSignature):
		return readWorkbook(file, size, visit)
	case bytes.Equal(signature, oleSignature):
		return nil, badFile("is an xls workbook or has a password: save it as xlsx or CSV, without one")
	}
	return textFile{file, size, charset}.read(visit)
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
