package codefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	maxRecordBytes = 1 << 20
	maxColumns     = 16_384
)

// splitter cuts delimited text into records. encoding/csv does not fit: it either refuses a quote
// inside a cell, as in ="007", or lets a stray one swallow the rows below it without a word, and
// it does not end a line at a lone CR.
type splitter struct {
	lines      *bufio.Scanner
	delimiters string
	line       int64
	// rest is what is left of the current line, with its ending.
	rest string
}

func newSplitter(text io.Reader, delimiters string) *splitter {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 16<<10), maxRecordBytes)
	lines.Split(lineWithEnding)
	return &splitter{lines: lines, delimiters: delimiters}
}

func lineWithEnding(data []byte, atEOF bool) (int, []byte, error) {
	for i, b := range data {
		if b == '\n' || b == '\r' && i+1 < len(data) && data[i+1] != '\n' {
			return i + 1, data[:i+1], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func (s *splitter) each(yield func(record, error) bool) {
	var row record
	for s.nextLine() {
		if err := s.readRecord(&row); err != nil {
			yield(record{}, err)
			return
		}
		if !row.empty() && !yield(row, nil) {
			return
		}
	}
	if err := s.err(); err != nil {
		yield(record{}, err)
	}
}

func (s *splitter) nextLine() bool {
	if !s.lines.Scan() {
		return false
	}
	s.line++
	s.rest = s.lines.Text()
	return true
}

func (s *splitter) err() error {
	switch err := s.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return badFile("has more than 1 MiB on line %d: put each code on a line of its own", s.line+1)
	case err != nil:
		return fmt.Errorf("read code file: %w", err)
	}
	return nil
}

func (s *splitter) readRecord(row *record) error {
	row.line, row.cells = s.line, row.cells[:0]
	room := maxRecordBytes
	for more := true; more; {
		if len(row.cells) == maxColumns {
			return badFile("has more than 16,384 columns on line %d: put each code on a line of its own", row.line)
		}
		opened := s.line
		quoted, err := s.quotedPart(room)
		if err != nil {
			return err
		}
		var bare string
		bare, more = s.barePart()
		if s.line > opened && trim(bare) != "" {
			return unclosedQuote(opened)
		}
		room -= len(quoted) + len(bare)
		row.cells = append(row.cells, textCell(quoted+bare))
	}
	return nil
}

// quotedPart takes the quoted text that a cell opens with, if it does, over as many lines as it runs.
func (s *splitter) quotedPart(room int) (string, error) {
	inside, quoted := strings.CutPrefix(strings.TrimLeft(s.rest, " "), `"`)
	if !quoted {
		return "", nil
	}
	s.rest = inside
	var text strings.Builder
	for opened := s.line; ; {
		before, after, found := strings.Cut(s.rest, `"`)
		text.WriteString(before)
		switch {
		case found && strings.HasPrefix(after, `"`):
			text.WriteByte('"')
			s.rest = after[1:]
		case found:
			s.rest = after
			return text.String(), nil
		case text.Len() > room || !s.nextLine():
			if err := s.err(); err != nil {
				return "", err
			}
			return "", unclosedQuote(opened)
		}
	}
}

// barePart takes the text up to the next delimiter, and reports whether there was one.
func (s *splitter) barePart() (text string, more bool) {
	end := strings.IndexAny(s.rest, s.delimiters)
	if end < 0 {
		return s.rest, false
	}
	text, s.rest = s.rest[:end], s.rest[end+1:]
	return text, true
}

func unclosedQuote(line int64) error {
	return badFile("has a quotation mark on line %d that is not closed", line)
}
