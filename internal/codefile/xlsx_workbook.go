package codefile

import (
	"encoding/xml"
	"io"
	"slices"
)

const maxSheets = 100

// workbook reads xlsx straight from the archive. excelize would load the whole file first, and
// hands out a number that has been rounded as if nothing had happened to it.
type workbook struct {
	parts   archive
	sheets  []sheet
	styles  []style
	strings sharedStrings
}

type sheet struct{ name, part string }

func readWorkbook(file io.ReaderAt, size int64, visit func(Row) error) ([]string, error) {
	parts, err := openArchive(file, size)
	if err != nil {
		return nil, err
	}
	book := &workbook{parts: parts}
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
	unlisted := map[string]string{}
	for _, l := range links {
		if l.kind == "worksheet" {
			unlisted[l.id] = l.target
		}
	}
	if len(unlisted) > maxSheets {
		return errOversized
	}
	if len(unlisted) == 0 {
		return errNoWorkbook
	}
	return b.parts.walkSmall(main, func(element xml.StartElement) {
		id, state := attribute(element, "id"), attribute(element, "state")
		if part := unlisted[id]; element.Name.Local == "sheet" && part != "" && (state == "" || state == "visible") {
			b.sheets = append(b.sheets, sheet{attribute(element, "name"), part})
			delete(unlisted, id)
		}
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
