package codefile

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/dibs/dibs/internal/coupon"
)

const (
	// Real sheets unpack to between 5 and 40 times their size. Small files may go further.
	maxUnpackRatio   = 100
	freeUnpackBytes  = 8 << 20
	maxUnpackedBytes = 1 << 30
	// maxDirectoryBytes bounds the list of parts, which archive/zip keeps in memory.
	maxDirectoryBytes = 1 << 20
)

var (
	errNoWorkbook = badFile("is not an xlsx workbook, or is damaged: save it again as xlsx or CSV")
	errOversized  = coupon.Refuse(coupon.TooLarge, "The workbook has too many sheets, parts or styles, or a row of more than 1 MiB. Save the codes as CSV.")
	errUnpacksFar = coupon.Refuse(coupon.TooLarge, "The workbook unpacks to more than 100 times its size, or to more than 1 GiB. Save the codes as CSV.")
)

// archive holds the parts of a workbook by their names in lower case.
type archive map[string]*zip.File

// openArchive can trust the declared sizes, because archive/zip fails a part that outgrows its own.
func openArchive(file io.ReaderAt, size int64) (archive, error) {
	source := &archiveSource{file: file, left: maxDirectoryBytes}
	zipped, err := zip.NewReader(source, size)
	if err != nil {
		return nil, blame(err)
	}
	source.left = maxUnpackedBytes
	parts := archive{}
	room := uint64(unpackRoom(size))
	for _, part := range zipped.File {
		if part.UncompressedSize64 > room {
			return nil, errUnpacksFar
		}
		room -= part.UncompressedSize64
		parts[strings.ToLower(part.Name)] = part
	}
	return parts, nil
}

func unpackRoom(size int64) int64 {
	return min(max(size*maxUnpackRatio, freeUnpackBytes), maxUnpackedBytes)
}

// archiveSource limits how much is read, and marks the errors that are not the workbook's fault.
type archiveSource struct {
	file io.ReaderAt
	left int
}

var errStorage = errors.New("read code file")

func (s *archiveSource) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, zip.ErrFormat
	}
	if s.left -= len(p); s.left < 0 {
		return 0, errOversized
	}
	n, err := s.file.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", errStorage, err)
	}
	return n, err
}

// blame turns an error from unpacking or parsing into a refusal, unless the storage has failed.
func blame(err error) error {
	if errors.Is(err, errStorage) || coupon.ReasonOf(err) != "" {
		return err
	}
	return errNoWorkbook
}

// walk passes each token of a part to visit, until that returns an error.
func (a archive) walk(name string, visit func(xml.Token) error) error {
	part, found := a[strings.ToLower(name)]
	if !found {
		return errNoWorkbook
	}
	content, err := part.Open()
	if err != nil {
		return blame(err)
	}
	defer content.Close()
	// The decoder holds a whole token in memory, so the allowance is for one token at a time.
	allowance := &io.LimitedReader{R: content}
	decoder := xml.NewDecoder(bufio.NewReaderSize(allowance, 32<<10))
	for depth := 0; ; {
		allowance.N = maxRecordBytes
		token, err := decoder.RawToken()
		switch {
		case allowance.N == 0:
			return errOversized
		case err != nil && depth == 0 && errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return blame(err)
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

// link leads from one part to another. Its kind is the last word of its type, such as styles.
type link struct{ id, kind, target string }

// linksOf returns the links of a part, or of the archive itself for "".
func (a archive) linksOf(name string) (links []link, err error) {
	folder, file := path.Split(name)
	listing := folder + "_rels/" + file + ".rels"
	err = a.walkSmall(listing, func(element xml.StartElement) {
		if element.Name.Local != "Relationship" {
			return
		}
		target, absolute := strings.CutPrefix(attribute(element, "Target"), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		links = append(links, link{attribute(element, "Id"), path.Base(attribute(element, "Type")), target})
	})
	return links, err
}

// walkSmall passes on the elements of a part whose content will be kept in memory.
func (a archive) walkSmall(name string, visit func(xml.StartElement)) error {
	if part, found := a[strings.ToLower(name)]; found && part.UncompressedSize64 > 2*freeUnpackBytes {
		return errOversized
	}
	return a.walk(name, func(token xml.Token) error {
		if element, opens := token.(xml.StartElement); opens {
			visit(element)
		}
		return nil
	})
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
