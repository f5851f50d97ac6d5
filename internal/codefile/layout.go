package codefile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dibs/dibs/coupon"
)

// maxStatusColumns bounds the work for each row.
const maxStatusColumns = 8

// layout says how each column of a table is used.
type layout struct {
	config
	source table
	// header is the zero record in a table without one.
	header record
	// top has the first rows below the header, and wholeFile says that there are no others.
	top       []record
	wholeFile bool
	columns   []*column
	// titleLines is the last of the lines at the top of a plain list that read like a title, or 0.
	titleLines int64
	// overrideProblems lists the entries of Map and Ignore that cannot be applied.
	overrideProblems coupon.Problems
	// hasUnknown says that some column stops the import.
	hasUnknown bool
}

type column struct {
	index   int
	heading cell
	// name is unique in the table, and safe to store in Postgres.
	name string
	meaning
	// overriddenBy is "map" or "ignore" if the user has named the column.
	overriddenBy string
	filled       bool
	// undecided is true while the column counts as empty or harmless, which a later value may change.
	undecided bool
	// why says why a column with a known heading cannot be read.
	why string
}

func (c *column) isField() bool { return slices.Contains(coupon.Import.Fields(), c.use) }

func newLayout(source table, cfg config) (*layout, error) {
	top, err := readTop(source.rows)
	if err != nil {
		return nil, err
	}
	l := &layout{config: cfg, source: source, wholeFile: len(top) < headerSearchRows}
	if len(top) == 0 {
		return nil, l.errNoRows()
	}
	index, err := cfg.headerOf(top)
	if err != nil {
		return nil, err
	}
	if index >= 0 {
		l.header = top[index]
	}
	l.top = slices.DeleteFunc(top[index+1:], l.repeatsHeader)
	l.listColumns()
	l.applyOverrides()
	l.findKey()
	l.resolveFields()
	if l.header.line == 0 {
		l.titleLines = titleLines(l.top, l.key)
	}
	for _, row := range l.top {
		l.observe(row)
	}
	return l, nil
}

func (l *layout) errNoRows() error { return badFile("has no %ss", l.keyName()) }

// repeatsHeader is true for the header of a second file that has been joined to the first.
func (l *layout) repeatsHeader(row record) bool { return slices.Equal(row.cells, l.header.cells) }

func (l *layout) listColumns() {
	l.widen(len(l.header.cells))
	taken := map[string]bool{"": true, "*": true}
	for _, c := range l.columns {
		c.heading = l.header.cells[c.index]
		storable := strings.ToValidUTF8(strings.ReplaceAll(c.heading.text, "\x00", ""), "\ufffd")
		if name := trim(fmt.Sprintf("%.*s", coupon.MaxNameChars, storable)); !taken[name] {
			c.name, taken[name] = name, true
		}
		if meant := c.heading.meaning(); meant.kind == giftBalance && l.campaign.Reward.IsCard() {
			c.markUnreadable("may be in hundredths, as Voucherify counts money: check that it is in whole " + l.campaign.Currency + ", and then map it to balance")
		} else if meant.use != "" {
			c.meaning, c.undecided = meant, meant.kind >= restriction
		}
	}
	if l.header.line == 0 {
		for _, row := range l.top {
			if row.roundedAtComma(row.firstFilled()) {
				row.cells = row.cells[:row.firstFilled()+1]
			}
			l.widen(row.lastFilled() + 1)
		}
	} else if first := l.columns[0]; !first.heading.filled() && l.countsRows(0) {
		first.meaning = meaning{coupon.HarmlessColumn, rowID}
	}
}

// widen adds columns without a heading.
func (l *layout) widen(width int) {
	for index := len(l.columns); index < width; index++ {
		l.columns = append(l.columns, &column{index: index, name: letterName(index), meaning: meaning{use: coupon.EmptyColumn}, undecided: true})
	}
}

// countsRows reports whether a column runs 0, 1, 2 or 1, 2, 3, as the index that pandas and R write does.
func (l *layout) countsRows(index int) bool {
	for i, row := range l.top {
		if start, _ := strconv.Atoi(l.top[0].at(index).text); start > 1 || row.at(index).text != strconv.Itoa(start+i) {
			return false
		}
	}
	return len(l.top) > 0
}

// inTop reports whether any of the top rows has a value in the column that passes the test.
func (l *layout) inTop(c *column, test func(cell) bool) bool {
	return slices.ContainsFunc(l.top, func(row record) bool { return row.at(c.index).filled() && test(row.at(c.index)) })
}

func (l *layout) hasHeading(among map[string]bool) bool {
	return slices.ContainsFunc(l.header.cells, func(heading cell) bool { return among[heading.headingKey()] })
}

func (l *layout) columnsWhere(test func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(l.columns), func(c *column) bool { return !test(c) })
}

// field returns the column that gives a field, or nil.
func (l *layout) field(use coupon.ColumnUse) *column {
	return append(l.columnsWhere(func(c *column) bool { return c.use == use }), nil)[0]
}

func (l *layout) applyOverrides() {
	for _, o := range l.overrides {
		found := l.columnsWhere(func(c *column) bool { return c.name == o.heading })
		if len(found) == 0 {
			found = l.columnsWhere(func(c *column) bool {
				return normalize(o.heading) != "" && normalize(o.heading) == normalize(c.heading.text)
			})
		}
		if len(found) == 0 {
			found = l.columnsWhere(func(c *column) bool { return o.matches(c.heading) })
			l.overrideProblems.Require(len(found) < 2, o.parameter, fmt.Sprintf("names %q, which fits several columns: give the whole heading", o.heading))
		}
		if index := o.byLetter(); len(found) == 0 && index != noColumn {
			// The column's first value may be far down, so assume for now that it exists.
			l.widen(index + 1)
			found = l.columns[index : index+1]
		}
		l.overrideProblems.Require(len(found) > 0, o.parameter, noSuchColumn(o.heading))
		for _, c := range found {
			l.overrideProblems.Require(c.overriddenBy == "" || c.use == o.use, o.parameter, fmt.Sprintf("names %q, which has been given another use", c.name))
			c.use, c.overriddenBy, c.undecided = o.use, o.parameter, false
		}
	}
}

func noSuchColumn(heading string) string {
	return "names " + quotedList([]string{heading}) + ", which is no column of the file"
}

// findKey decides about the headings that mean the key in some files and something else in others.
func (l *layout) findKey() {
	tentative := func(c *column) bool {
		return c.overriddenBy == "" && (c.kind == listHeading || c.kind == valueHeading || c.kind == nameHeading)
	}
	found := len(l.columnsWhere(func(c *column) bool { return c.use == l.key && !tentative(c) })) > 0
	for _, c := range l.columnsWhere(tentative) {
		switch {
		case !found && l.holdsKeys(c):
			c.use, found = l.key, true
		case c.kind == valueHeading:
			c.markUnreadable("may hold codes, sums or percentages")
		case c.kind == listHeading:
			c.markUnreadable("")
		}
	}
	if !found && l.header.line == 0 && !slices.ContainsFunc(l.top, func(row record) bool { return row.values() > 1 }) {
		if c := l.columns[l.top[len(l.top)-1].firstFilled()]; c.overriddenBy == "" {
			c.use, c.undecided = l.key, false
		}
	}
}

func (l *layout) holdsKeys(c *column) bool {
	switch {
	case c.kind == nameHeading:
		return l.key == coupon.CodeColumn && l.hasHeading(shopifyHeadings)
	case c.use != l.key:
		return false
	case c.kind == listHeading:
		return l.header.singleValue() || l.key == coupon.CodeColumn && l.inTop(c, cell.codeLike) && !l.inTop(c, cell.severalWords)
	}
	return l.hasHeading(talonOneHeadings) || !l.hasHeading(shopifyHeadings) && !l.inTop(c, cell.amountLike) && !l.inTop(c, cell.severalWords)
}

// markUnreadable stops a column from being read. If it has values, the user must map or ignore it.
func (c *column) markUnreadable(why string) {
	c.use, c.undecided, c.why = coupon.EmptyColumn, true, why
}

// resolveFields marks the columns that cannot be read as their headings suggest, or that repeat a field.
func (l *layout) resolveFields() {
	for _, c := range l.columnsWhere((*column).isField) {
		if why := l.whyUnreadable(c); why != "" {
			c.markUnreadable(why)
		}
	}
	for _, use := range l.fields {
		candidates := l.columnsWhere(func(c *column) bool { return c.use == use })
		if use == coupon.StatusColumn || use == coupon.ActiveColumn || use == coupon.UsedColumn {
			for _, c := range candidates[min(len(candidates), maxStatusColumns):] {
				c.markUnreadable("is one too many that gives a status")
			}
			continue
		}
		if len(candidates) < 2 {
			continue
		}
		chosen := slices.IndexFunc(candidates, func(c *column) bool { return c.overriddenBy != "" })
		if chosen < 0 {
			chosen = max(slices.IndexFunc(candidates, func(c *column) bool { return l.inTop(c, cell.filled) }), 0)
		}
		for _, c := range candidates {
			if c != candidates[chosen] {
				c.markUnreadable(fmt.Sprintf("gives the %s, as %q does", use, candidates[chosen].name))
			}
		}
	}
}

func (l *layout) whyUnreadable(c *column) string {
	if !slices.Contains(l.fields, c.use) {
		return "is not read from a list that has only " + l.keyName() + "s"
	}
	if why := whyNoAmounts(c, l.campaign); (c.use == coupon.AmountColumn || c.use == coupon.BalanceColumn) && why != "" {
		return why
	}
	_, remark := splitHeading(c.heading.text)
	_, namesZone := zoneOfHeading(c.heading, l.zone)
	switch {
	case c.overriddenBy != "" || c.use == l.key || namesZone || plainRemark(remark) || meansCurrency(remark, l.campaign.Currency):
		return ""
	case c.use == coupon.ValidFromColumn || c.use == coupon.ValidUntilColumn:
		return "may name a time zone that Dibs does not know; with map, it is read in the campaign's"
	}
	return "has a remark that may change its meaning"
}

// observe updates the undecided columns with the values of one row.
func (l *layout) observe(row record) {
	if row.line <= l.titleLines && row.singleValue() {
		return
	}
	if !l.source.delimited {
		l.widen(len(row.cells))
	}
	for index, value := range row.cells[:min(len(row.cells), len(l.columns))] {
		c := l.columns[index]
		if !value.filled() {
			continue
		}
		c.filled = true
		if !c.undecided || c.use == coupon.HarmlessColumn && (c.kind.harmlessValue(value, l.campaign) || totalLabel(value.text)) {
			continue
		}
		if c.use == coupon.HarmlessColumn && c.kind != rowID {
			c.why = fmt.Sprintf("says on line %d what the campaign's terms do not", row.line)
		}
		c.use, c.undecided = coupon.IgnoredColumn, false
		// ignore=* does not cover a column that the user has mapped.
		if !l.ignoreRest || c.overriddenBy != "" {
			c.use, l.hasUnknown = coupon.UnknownColumn, true
		}
	}
}

// shown returns the columns that have a heading or a value.
func (l *layout) shown() []*column {
	return l.columnsWhere(func(c *column) bool { return c.heading.filled() || c.filled })
}

func (l *layout) report() (columns []coupon.Column) {
	for _, c := range l.shown() {
		shown := coupon.Column{Heading: c.name, Use: c.use}
		if c.use == coupon.UnknownColumn {
			shown.Why = c.why
		}
		columns = append(columns, shown)
	}
	return columns
}

// refusal returns why the columns cannot be read, judging by the rows seen so far, or nil.
func (l *layout) refusal() error {
	problems := slices.Clone(l.overrideProblems)
	for _, c := range l.columns {
		absent := l.wholeFile && c.overriddenBy != "" && !c.filled && c.index >= len(l.header.cells)
		problems.Require(!absent, c.overriddenBy, noSuchColumn(c.name))
	}
	unknown := l.columnsWhere(func(c *column) bool { return c.use == coupon.UnknownColumn })
	if slices.ContainsFunc(unknown, func(c *column) bool { return garbled(c.heading.text) }) {
		problems.Add("encoding", wrongEncoding)
	}
	if advice := l.advice(unknown); advice != "" {
		problems.Add("file", advice)
	}
	err := problems.Err()
	if refusal, refused := errors.AsType[*coupon.Error](err); refused {
		refusal.Columns = l.report()
	}
	return err
}

func (l *layout) advice(unknown []*column) string {
	var sentences, names []string
	if l.field(l.key) == nil {
		for _, c := range l.shown() {
			names = append(names, c.name)
		}
		sentences = append(sentences, fmt.Sprintf("has no column headed %s, only %s: name the one with the %ss with map=Heading:%s",
			l.keyHeading(), quotedList(names), l.keyName(), l.key))
	}
	if len(unknown) == 0 {
		return strings.Join(sentences, "")
	}
	names = names[:0]
	for _, c := range unknown {
		name := strconv.Quote(c.name)
		if c.why != "" {
			name += " (which " + c.why + ")"
		}
		names = append(names, name)
	}
	mapping, ignoring := "map=Heading:field", "ignore=Heading"
	if len(unknown) == 1 {
		mapping, ignoring = "map="+unknown[0].name+":field", "ignore="+unknown[0].name
	}
	return strings.Join(append(sentences, fmt.Sprintf(
		"has values that Dibs would drop, in %s: read a column with %s, or leave it out with %s (ignore=* leaves out all of these). The fields are %s",
		strings.Join(names, ", "), mapping, ignoring, quotedList(l.fields))), ". It also ")
}
