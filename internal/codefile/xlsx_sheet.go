package codefile

import (
	"encoding/xml"
	"errors"
	"strconv"
)

var errEnoughRows = errors.New("no more rows are wanted")

// sheetParser builds records from the tokens of a sheet.
type sheetParser struct {
	book     *workbook
	yield    func(record, error) bool
	row      record
	rowBytes int

	// These describe the cell that is open.
	column  int
	kind    string
	style   style
	formula bool
	content cellText
}

func (b *workbook) rows(of sheet) records {
	return func(yield func(record, error) bool) {
		parser := sheetParser{book: b, yield: yield}
		if err := b.parts.walk(of.part, parser.take); err != nil && !errors.Is(err, errEnoughRows) {
			yield(record{}, err)
		}
	}
}

func (p *sheetParser) take(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		switch token.Name.Local {
		case "row":
			p.openRow(token)
		case "c":
			p.openCell(token)
		case "f":
			p.formula = true
		}
	case xml.EndElement:
		switch token.Name.Local {
		case "c":
			return p.closeCell()
		case "row":
			return p.closeRow()
		}
	}
	return p.content.take(token)
}

// openRow counts on from the row before when there is no number, as openCell does for columns.
func (p *sheetParser) openRow(element xml.StartElement) {
	number, _ := strconv.ParseInt(attribute(element, "r"), 10, 32)
	p.row.line = max(number, p.row.line+1)
	p.column = -1
}

func (p *sheetParser) closeRow() error {
	if p.row.line == 0 {
		return errNoWorkbook
	}
	if p.book.room -= int64(p.rowBytes + len(p.row.cells)); p.book.room < 0 {
		return errUnpacksFar
	}
	if !p.row.empty() && !p.yield(p.row, nil) {
		return errEnoughRows
	}
	p.row.cells, p.rowBytes = p.row.cells[:0], 0
	return nil
}

func (p *sheetParser) openCell(element xml.StartElement) {
	p.column = max(columnOf(attribute(element, "r")), p.column+1)
	p.kind, p.style, p.formula = attribute(element, "t"), style{}, false
	index := 0
	if named := attribute(element, "s"); named != "" {
		index, _ = strconv.Atoi(named)
	}
	if index >= 0 && index < len(p.book.styles) {
		p.style = p.book.styles[index]
	}
	p.content.reset()
}

func (p *sheetParser) closeCell() error {
	value, err := p.value(p.content.String())
	if err != nil || !value.filled() {
		return err
	}
	if p.column < len(p.row.cells) || p.column >= maxColumns {
		return errNoWorkbook
	}
	if p.rowBytes += len(value.text); p.rowBytes > maxRecordBytes {
		return errOversized
	}
	p.row.cells = append(p.row.cells, make([]cell, p.column-len(p.row.cells))...)
	p.row.cells = append(p.row.cells, value)
	return nil
}

func (p *sheetParser) value(content string) (cell, error) {
	switch {
	case p.kind == "e", content == "" && p.formula && p.kind != "str":
		return cell{damage: damageFormula}, nil
	case content == "":
		return cell{}, nil
	case p.kind == "s":
		text, err := p.book.strings.at(content)
		return p.style.text(text), err
	case p.kind == "b":
		return cell{text: strconv.FormatBool(content == "1" || content == "true")}, nil
	case p.kind == "d":
		return cell{damage: damageDate}, nil
	case p.kind == "" || p.kind == "n":
		return p.style.number(content), nil
	}
	return p.style.text(content), nil
}

// cellText gathers the text of a cell or a shared string, which may come in runs of different
// fonts. It leaves out the reading aids that East Asian editions of Excel add.
type cellText struct {
	text             []byte
	inside, phonetic bool
}

func (c *cellText) take(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		c.inside = token.Name.Local == "t" || token.Name.Local == "v"
		c.phonetic = c.phonetic || token.Name.Local == "rPh"
	case xml.EndElement:
		c.inside = false
		c.phonetic = c.phonetic && token.Name.Local != "rPh"
	case xml.CharData:
		if c.inside && !c.phonetic {
			c.text = append(c.text, token...)
		}
	}
	if len(c.text) > maxRecordBytes {
		return errOversized
	}
	return nil
}

func (c *cellText) reset() { *c = cellText{text: c.text[:0]} }

func (c *cellText) String() string { return unescapeCellText(string(c.text)) }
