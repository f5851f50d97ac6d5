package codefile

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

const maxSheets = 100

// workbook reads xlsx straight from the archive. excelize would load the whole file first, and
// hands out a number that has been rounded as if nothing had happened to it.
type workbook struct {
	parts   archive
	sheets  []sheet
	styles  []style
	strings sharedStrings
	// room is how many more bytes and cells the rows may come to. A few bytes of a sheet can stand
	// for a long shared string or a far column, so the archive's sizes do not bound that.
	room int64
}

type sheet struct{ name, part string }

func readWorkbook(file io.ReaderAt, size int64, visit func(Row) error) ([]string, error) {
	parts, err := openArchive(file, size)
	if err != nil {
		return nil, err
	}
	book := &workbook{parts: parts, room: unpackRoom(size)}
	defer book.strings.close()
	if err := book.load(); err != nil {
		return nil, err
	}
	chosen, top, err := book.sheetWithCodes()
	if err != nil {
		return nil, err
	}
	layout, err := layoutOf(top)
	if err != nil {
		return nil, err
	}
	return layout.read(book.rows(chosen), visit)
}

func (b *workbook) load() error {
	links, err := b.parts.linksOf("")
	if err != nil {
		return err
	}
	main := targetOf(links, "officeDocument")
	if links, err = b.parts.linksOf(main); err != nil {
		return err
	}
	if err := b.listSheets(main, links); err != nil {
		return err
	}
	if part := targetOf(links, "styles"); part != "" {
		if b.styles, err = readStyles(b.parts, part); err != nil {
			return err
		}
	}
	if part := targetOf(links, "sharedStrings"); part != "" {
		return b.strings.load(b.parts, part)
	}
	return nil
}

func targetOf(links []link, kind string) string {
	if i := slices.IndexFunc(links, func(l link) bool { return l.kind == kind }); i >= 0 {
		return links[i].target
	}
	return ""
}

// listSheets leaves out charts and hidden sheets.
func (b *workbook) listSheets(main string, links []link) error {
	links = slices.DeleteFunc(slices.Clone(links), func(l link) bool { return l.kind != "worksheet" })
	if len(links) > maxSheets {
		return errOversized
	}
	if len(links) == 0 {
		return errNoWorkbook
	}
	return b.parts.walkSmall(main, func(element xml.StartElement) {
		id, state := attribute(element, "id"), attribute(element, "state")
		i := slices.IndexFunc(links, func(l link) bool { return l.id == id })
		if i < 0 || element.Name.Local != "sheet" || state == "hidden" || state == "veryHidden" {
			return
		}
		part := links[i].target
		b.sheets = append(b.sheets, sheet{attribute(element, "name"), part})
		// A part that is listed again would be unpacked again.
		links = slices.DeleteFunc(links, func(l link) bool { return strings.EqualFold(l.target, part) })
	})
}

// sheetWithCodes returns the one sheet with a code heading or, failing that, with any content.
func (b *workbook) sheetWithCodes() (chosen sheet, top []record, err error) {
	var rival sheet
	best := 0
	for _, candidate := range b.sheets {
		rows, err := topOf(b.rows(candidate))
		if err != nil {
			return sheet{}, nil, err
		}
		switch rank := sheetRank(rows); {
		case rank > best:
			best, chosen, top, rival = rank, candidate, rows, sheet{}
		case rank == best && rank > 0:
			rival = candidate
		}
	}
	if rival != (sheet{}) {
		return sheet{}, nil, badFile("may have codes on two sheets, %.31q and %.31q: import one sheet at a time", chosen.name, rival.name)
	}
	return chosen, top, nil
}

// sheetRank puts a sheet that is headed as codes above one that may be a cover or a summary.
func sheetRank(top []record) int {
	switch _, sign := findHeader(top); {
	case sign == codeAmongHeadings || sign == loneCodeHeading:
		return 3
	case sign != noHeading:
		return 2
	}
	return min(len(top), 1)
}
