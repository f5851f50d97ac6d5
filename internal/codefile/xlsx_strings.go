package codefile

import (
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
)

const (
	offsetBytes = 4
	// spoolMemoryBytes is how much a spool holds before it turns to a temporary file.
	spoolMemoryBytes = 1 << 20
	spoolWindowBytes = 4 << 10
)

// sharedStrings is the table in which Excel keeps all the text of a workbook, and so every code.
type sharedStrings struct {
	text spool
	// bounds holds where each string starts and ends in text.
	bounds spool
}

func (s *sharedStrings) load(parts archive, name string) error {
	var content cellText
	return parts.walk(name, func(token xml.Token) error {
		if end, closes := token.(xml.EndElement); !closes || end.Name.Local != "si" {
			return content.take(token)
		}
		text := content.String()
		content.reset()
		var bounds [2 * offsetBytes]byte
		binary.BigEndian.PutUint32(bounds[:], uint32(s.text.size()))
		binary.BigEndian.PutUint32(bounds[offsetBytes:], uint32(s.text.size()+len(text)))
		return errors.Join(s.text.add([]byte(text)), s.bounds.add(bounds[:]))
	})
}

func (s *sharedStrings) at(number string) (string, error) {
	index, err := strconv.Atoi(number)
	if err != nil || index < 0 || index >= s.bounds.size()/(2*offsetBytes) {
		return "", errNoWorkbook
	}
	bounds, err := s.bounds.piece(index*2*offsetBytes, (index+1)*2*offsetBytes)
	if err != nil {
		return "", err
	}
	text, err := s.text.piece(int(binary.BigEndian.Uint32(bounds)), int(binary.BigEndian.Uint32(bounds[offsetBytes:])))
	return string(text), err
}

func (s *sharedStrings) close() {
	s.text.close()
	s.bounds.close()
}

// spool keeps pieces of data: the first ones in memory, which in a workbook are the ones most
// often repeated, then the bulk in a temporary file, and the latest in memory again.
type spool struct {
	head, tail []byte
	file       *os.File
	filed      int

	// window is the stretch of the file that was read last. Sheets ask mostly in order.
	window      []byte
	windowStart int
}

func (s *spool) size() int { return len(s.head) + s.filed + len(s.tail) }

func (s *spool) add(piece []byte) (err error) {
	if len(s.head) < spoolMemoryBytes {
		s.head = append(s.head, piece...)
		return nil
	}
	if s.tail = append(s.tail, piece...); len(s.tail) < spoolMemoryBytes {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "dibs-strings-"); err != nil {
			return fmt.Errorf("spool a workbook's text: %w", err)
		}
		// Where an open file can be unlinked, not even a crash leaves codes behind.
		_ = os.Remove(s.file.Name())
	}
	if _, err := s.file.Write(s.tail); err != nil {
		return fmt.Errorf("spool a workbook's text: %w", err)
	}
	s.filed, s.tail = s.filed+len(s.tail), s.tail[:0]
	return nil
}

// piece returns what one call of add was given. It is valid until the next call.
func (s *spool) piece(start, end int) ([]byte, error) {
	if end <= len(s.head) {
		return s.head[start:end], nil
	}
	start, end = start-len(s.head), end-len(s.head)
	if start >= s.filed {
		return s.tail[start-s.filed : end-s.filed], nil
	}
	if start < s.windowStart || end > s.windowStart+len(s.window) {
		length := min(max(end-start, spoolWindowBytes), s.filed-start)
		s.window, s.windowStart = slices.Grow(s.window[:0], length)[:length], start
		if _, err := s.file.ReadAt(s.window, int64(start)); err != nil {
			return nil, fmt.Errorf("read a workbook's spooled text: %w", err)
		}
	}
	return s.window[start-s.windowStart : end-s.windowStart], nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
