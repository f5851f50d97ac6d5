package codefile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dibs/dibs/coupon"
)

// sixColumnExport is the header of older Dibs exports. They did not escape an owner called N/A, so their owners
// are read as they are.
var sixColumnExport = []string{"code", "status", "active", "user_id", "used_at", "created_at"}

// read visits the rows below the header.
func (l *layout) read(visit func(Row) error) error {
	if err := l.refusal(); err != nil {
		// One refusal should name every unknown column, so the rest of the file is read if it may show another.
		mayGrow := slices.ContainsFunc(l.columns, func(c *column) bool { return c.undecided && c.heading.filled() })
		if l.wholeFile || !l.hasUnknown || !mayGrow {
			return err
		}
		return cmp.Or(l.eachRow(func(record) error { return nil }), l.refusal())
	}
	if l.source.mayBeTooLong {
		if err := l.eachRow(func(record) error { return nil }); err != nil {
			return err
		}
	}
	parser, found := newRowParser(l), false
	err := l.eachRow(func(row record) error {
		if found = true; l.hasUnknown {
			return nil
		}
		if parser.secondHeader(row) {
			return badFile("has a second header on line %d, unlike the first: import each table by itself", row.line)
		}
		parsed := parser.parse(row)
		if parser.refusal != nil {
			return parser.refusal
		}
		return visit(parsed)
	})
	if err != nil {
		return err
	}
	if !found {
		return l.errNoRows()
	}
	l.wholeFile = true
	return cmp.Or(l.refusal(), l.checkMerges())
}

func (l *layout) eachRow(visit func(record) error) error {
	count := 0
	for row, err := range l.source.rows {
		if err != nil {
			return err
		}
		if row.line <= l.header.line || l.repeatsHeader(row) {
			continue
		}
		if count++; count > MaxRows {
			return errTooManyRows
		}
		l.observe(row)
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// checkMerges refuses a cell that is merged over several rows, because its value would be read for the first row only.
func (l *layout) checkMerges() error {
	for _, c := range l.columnsWhere((*column).isField) {
		if line := l.source.merged[c.index]; line > l.header.line && c.use != l.key {
			return badFile("has a cell on line %d of %q that is merged over several rows: unmerge it and fill in each row", line, c.name)
		}
	}
	return nil
}

func (l *layout) firstRows(count int) ([][]string, error) {
	var first []record
	err := l.eachRow(func(row record) error {
		if len(first) >= count {
			return errEnoughRows
		}
		first = append(first, record{row.line, slices.Clone(row.cells)})
		return nil
	})
	var rows [][]string
	shown := l.shown()
	for _, row := range first {
		texts := make([]string, len(shown))
		for i, c := range shown {
			texts[i] = row.at(c.index).shown()
		}
		rows = append(rows, texts)
	}
	switch {
	case errors.Is(err, errEnoughRows):
		return rows, nil
	case err == nil && len(rows) == 0:
		return nil, l.errNoRows()
	}
	return rows, err
}

// parsedCell is the value of one cell. Which fields are set depends on its column.
type parsedCell struct {
	status coupon.Status
	// notYet says that the code is waiting for its start.
	notYet bool
	// number is an amount, a balance, a count of uses or a limit.
	number int64
	time   time.Time
	// problem is written to follow the column's name.
	problem string
	// stopsFile is true if earlier rows may have been misread too, so that the whole file is refused.
	stopsFile bool
}

// fieldReader parses one column. It caches its results, since most columns repeat a few values.
type fieldReader struct {
	*column
	parse func(cell) parsedCell
	known map[cell]parsedCell
}

const (
	maxCached      = 1024
	maxCachedBytes = 64
)

func (f *fieldReader) read(value cell) parsedCell {
	if known, found := f.known[value]; found {
		return known
	}
	result := f.parse(value)
	if len(f.known) < maxCached && len(value.text) <= maxCachedBytes {
		// Without the clone, the cache would keep the whole line in memory.
		value.text = strings.Clone(value.text)
		f.known[value] = result
	}
	return result
}

// rowParser turns records into rows.
type rowParser struct {
	*layout
	keyColumn, owner int
	readers          []fieldReader
	// amountNotes are the columns that may say that an amount is a percentage, even if they are ignored.
	amountNotes []*column
	// oneColumn is true for a plain list, where a cell may hold two values without a delimiter between them.
	oneColumn bool
	// spacesAreRare is true if most keys are one word, so that one of several words is probably a note.
	spacesAreRare bool
	ownersExact   bool
	codeLengths   map[int]bool
	// refusal is set once a row has made the whole file invalid.
	refusal error
}

func newRowParser(l *layout) *rowParser {
	p := &rowParser{layout: l, keyColumn: l.field(l.key).index, owner: noColumn, oneColumn: len(l.shown()) == 1}
	p.spacesAreRare = 2*countOf(l.top, func(row record) bool { return row.at(p.keyColumn).severalWords() }) <= len(l.top)
	p.amountNotes = l.columnsWhere(func(c *column) bool { return c.kind == rewardType || c.kind == currencyName })
	p.codeLengths = codeLengths(l.top, p.keyColumn)
	p.ownersExact = slices.EqualFunc(l.header.cells, sixColumnExport, func(heading cell, name string) bool { return heading.text == name })
	for _, c := range l.columns {
		var parse func(cell) parsedCell
		switch c.use {
		case coupon.UserColumn:
			p.owner = c.index
		case coupon.StatusColumn, coupon.ActiveColumn, coupon.UsedColumn:
			parse = l.statusParser(c)
		case coupon.UseLimitColumn:
			parse = parseUseLimit
		case coupon.ValidFromColumn, coupon.ValidUntilColumn:
			zone, _ := zoneOfHeading(c.heading, l.zone)
			parse = func(value cell) parsedCell { return parseTimeCell(value, zone, c.use) }
		case coupon.AmountColumn:
			negative := l.hasHeading(shopifyHeadings)
			parse = func(value cell) parsedCell { return parseAmount(value, l.campaign.Currency, negative) }
		case coupon.BalanceColumn:
			parse = func(value cell) parsedCell { return parseBalance(value, l.campaign.Currency) }
		}
		if parse != nil {
			p.readers = append(p.readers, fieldReader{c, parse, map[cell]parsedCell{}})
		}
	}
	return p
}

// secondHeader is true where a file with other columns has been joined to the first.
func (p *rowParser) secondHeader(row record) bool {
	key := row.at(p.keyColumn)
	return p.header.line > 0 && !hasDigit(key.text) && !row.singleValue() && key.meaning().use != "" &&
		!slices.ContainsFunc(row.cells, func(c cell) bool { return c.exact || hasDigit(c.text) }) &&
		p.headerScore(row) == keyAmongHeadings && countOf(row.cells, cell.surelyHeading) > 1
}

func (p *rowParser) parse(row record) Row {
	parsed := coupon.ImportRow{Line: row.line}
	var codeProblem, ownerProblem string
	if p.key == coupon.CodeColumn {
		parsed.Code, codeProblem = p.parseCode(row.at(p.keyColumn))
	}
	parsed.UserID, ownerProblem = p.parseOwner(row.at(p.owner))
	problem := cmp.Or(p.shapeProblem(row), p.notKeyProblem(row), codeProblem, ownerProblem)
	if problem == "" {
		problem = p.readFields(row, &parsed)
	}
	if problem != "" {
		return Row{coupon.ImportRow{Line: row.line}, problem}
	}
	return Row{ImportRow: parsed}
}

func (p *rowParser) shapeProblem(row record) string {
	key := row.at(p.keyColumn)
	switch {
	case !p.source.delimited:
		return ""
	case row.lastFilled() >= len(p.columns) && row.roundedAtComma(p.keyColumn):
		return p.keyHeading() + " " + damageRounded
	case row.lastFilled() >= len(p.columns), p.oneColumn && !key.exact && strings.ContainsAny(key.text, ";\t"):
		return "the row has more values than the file has columns: give each column a heading, and quote values that hold a delimiter"
	}
	return ""
}

func hasBreakOrTab(text string) bool { return !plainASCII(text) && strings.ContainsAny(text, "\t\r\n") }

func (p *rowParser) parseCode(value cell) (code, problem string) {
	if damage := value.findDamage(); damage != "" {
		return "", "code " + damage
	}
	if value.blank() {
		return "", "code is missing"
	}
	// ParseCode drops white space, which would join two codes into one.
	if hasBreakOrTab(trim(value.text)) {
		return "", "code has a line break or a tab in it: give each code a row of its own"
	}
	if p.partnerCodes {
		if err := coupon.CheckPartnerCode(value.text); err != nil {
			return "", "code " + err.Error()
		}
		return value.text, ""
	}
	// People type an apostrophe to keep a cell as text, and no code has one.
	code, err := coupon.ParseCode(strings.TrimPrefix(value.text, "'"))
	if err != nil {
		return "", "code " + err.Error()
	}
	return code, ""
}

func (p *rowParser) parseOwner(value cell) (id, problem string) {
	if damage := value.findDamage(); damage != "" {
		return "", "user_id " + damage
	}
	if value.exact = value.exact || p.ownersExact; value.blank() {
		if p.key == coupon.UserColumn {
			return "", "user_id is missing"
		}
		return "", ""
	}
	if !value.exact && strings.Count(value.text, "@") > 1 && strings.ContainsAny(value.text, ",;|") {
		return "", "user_id lists several addresses, and a coupon has one owner"
	}
	var problems coupon.Problems
	if problems.NewID("user_id", value.text); len(problems) > 0 {
		return "", "user_id " + problems[0].Message
	}
	return value.text, ""
}

// readFields fills in the status and the terms, or returns a problem.
func (p *rowParser) readFields(row record, parsed *coupon.ImportRow) string {
	var fromStatus, fromActive coupon.Status
	var uses int64
	var notYet bool
	limit, limitName, balance := int64(1), "", int64(noBalance)
	for i := range p.readers {
		field := &p.readers[i]
		value := field.read(row.at(field.index))
		if value.stopsFile {
			p.refusal = badFile("is unclear on line %d: %q %s", row.line, field.name, value.problem)
		}
		if value.problem != "" {
			return field.name + " " + value.problem
		}
		switch field.use {
		case coupon.StatusColumn:
			fromStatus, notYet = cmp.Or(fromStatus, value.status), notYet || value.notYet
		case coupon.ActiveColumn:
			fromActive = cmp.Or(fromActive, value.status)
		case coupon.UsedColumn:
			uses = max(uses, value.number)
		case coupon.UseLimitColumn:
			limit, limitName = value.number, field.name
		case coupon.ValidFromColumn:
			parsed.Own.ValidFrom = value.time
		case coupon.ValidUntilColumn:
			parsed.Own.ValidUntil = value.time
		case coupon.AmountColumn:
			parsed.Own.Amount = value.number
		case coupon.BalanceColumn:
			balance = value.number
		}
	}
	parsed.Status = cmp.Or(fromStatus, fromActive)
	card := p.campaign.Reward.IsCard()
	if card {
		if problem := p.setBalance(parsed, balance, uses); problem != "" {
			return problem
		}
	} else if fromStatus == coupon.Issued && uses > 0 {
		parsed.Status = coupon.Used
	}
	own := parsed.Own
	switch unusable := fromStatus != coupon.Issued || fromActive != coupon.Issued || uses >= limit; {
	case limit != 1 && !unusable && !card:
		return fmt.Sprintf("%s lets the code be used more than once (0 or nothing means no limit), and a code in Dibs is used once: "+
			"make it a shared campaign, or import it for one use with ignore=%s", limitName, limitName)
	case notYet && own.ValidFrom.IsZero():
		return "the code is scheduled, but the row gives no start"
	case !own.ValidFrom.IsZero() && !own.ValidUntil.IsZero() && !own.ValidFrom.Before(own.ValidUntil):
		return "validFrom must be before validUntil"
	}
	for _, note := range p.amountNotes {
		if own.Amount > 0 && note.kind.contradictsAmount(row.at(note.index), p.campaign) {
			return fmt.Sprintf("%s says that the amount is no sum in %s: import such codes into a campaign of their own", note.name, p.campaign.Currency)
		}
	}
	return ""
}
