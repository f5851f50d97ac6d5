package coupon

import (
	"cmp"
	"slices"
	"time"
)

// MaxLineProblems is how many problems a report lists.
const MaxLineProblems = 100

// ImportRow is a valid row of a file. In a list of users it has only Line and UserID.
type ImportRow struct {
	// Line counts from 1, as an editor or a spreadsheet does.
	Line int64
	// Code is in its stored form.
	Code   string
	UserID string
	// Status is what the file says, even if the dates disagree. It is never OnHold.
	Status Status
	Own    Terms
}

// Storable returns the row as it should be stored now. Expiry is decided by dates, so a code that the file calls
// expired gets an end in the past. An owned code without an end gets one from ValidDays.
func (r ImportRow) Storable(campaign *Campaign, now time.Time) ImportRow {
	switch {
	case r.Status == Expired:
		if r.Own.ValidUntil = earlierEnd(r.Own.ValidUntil, now); !r.Own.ValidFrom.Before(r.Own.ValidUntil) {
			r.Own.ValidFrom = time.Time{}
		}
	case r.Status != Issued:
	case r.Own.ValidUntil.IsZero() && r.UserID != "" && campaign.ValidDays > 0:
		given := Coupon{Campaign: campaign, Own: r.Own}
		given.GiveTo(r.UserID, now)
		r.Own = given.Own
	case !r.Own.ValidUntil.IsZero() && !now.Before(r.Own.ValidUntil):
		r.Status = Expired
	}
	return r
}

// ColumnUse is what an import does with a column: the field that it reads from it, or why it reads none.
type ColumnUse string

// The uses of a column.
const (
	CodeColumn       ColumnUse = "code"
	UserColumn       ColumnUse = "userId"
	StatusColumn     ColumnUse = "status"
	ActiveColumn     ColumnUse = "active"
	UsedColumn       ColumnUse = "used"
	UseLimitColumn   ColumnUse = "useLimit"
	ValidFromColumn  ColumnUse = "validFrom"
	ValidUntilColumn ColumnUse = "validUntil"
	AmountColumn     ColumnUse = "amount"
	BalanceColumn    ColumnUse = "balance"
	// HarmlessColumn cannot change who may use a code, when, or for how much.
	HarmlessColumn ColumnUse = "harmless"
	// IgnoredColumn is left out because the user said so.
	IgnoredColumn ColumnUse = "ignored"
	EmptyColumn   ColumnUse = "empty"
	// UnknownColumn stops the import.
	UnknownColumn ColumnUse = "unknown"
)

// Fields returns those that the file of such a job can have, with the required one first.
func (k JobKind) Fields() []ColumnUse {
	switch k {
	case Grant:
		return []ColumnUse{UserColumn}
	case FillPool:
		return []ColumnUse{CodeColumn}
	default:
		return []ColumnUse{CodeColumn, UserColumn, StatusColumn, ActiveColumn, UsedColumn, UseLimitColumn, ValidFromColumn, ValidUntilColumn, AmountColumn, BalanceColumn}
	}
}

// Column is one column of a file. Its JSON form is stored.
type Column struct {
	// Heading names the column in a mapping. One without a heading is called "column C", by its letter.
	Heading string    `json:"heading"`
	Use     ColumnUse `json:"use"`
	// Why says why a column with a known heading cannot be read. It is written to follow the heading.
	Why string `json:"-"`
}

// ImportReport is what an import or a grant made of its file. Its JSON form is stored.
type ImportReport struct {
	// Imported counts the codes stored so far or, in a dry run, those that would be.
	Imported       int64         `json:"imported"`
	Existing       int64         `json:"existing"`
	Duplicates     int64         `json:"duplicates"`
	Invalid        int64         `json:"invalid"`
	IgnoredColumns []string      `json:"ignoredColumns"`
	Problems       []LineProblem `json:"problems"`
	DryRun         bool          `json:"dryRun"`
	Columns        []Column      `json:"columns"`
	// Statuses counts the file's new codes, whether or not they are then stored.
	Statuses StatusCounts `json:"statuses"`
}

// StatusCounts counts codes by their status.
type StatusCounts struct {
	Issued  int64 `json:"issued"`
	Used    int64 `json:"used"`
	Expired int64 `json:"expired"`
	Revoked int64 `json:"revoked"`
}

// Total counts the codes of every status.
func (c StatusCounts) Total() int64 { return c.Issued + c.Used + c.Expired + c.Revoked }

// SetColumns records how each column of the file was used.
func (r *ImportReport) SetColumns(columns []Column) {
	r.Columns = columns
	for _, column := range columns {
		if column.Use == HarmlessColumn || column.Use == IgnoredColumn || column.Use == EmptyColumn {
			r.IgnoredColumns = append(r.IgnoredColumns, column.Heading)
		}
	}
}

// LineProblem says why a line of a file gives no new code.
type LineProblem struct {
	Line  int64  `json:"line"`
	Cause string `json:"cause"`
}

// Note adds a problem, in line order. The list keeps the MaxLineProblems lowest lines, in whatever order they are added.
func (r *ImportReport) Note(line int64, cause string) {
	place, _ := slices.BinarySearchFunc(r.Problems, line, func(p LineProblem, line int64) int { return cmp.Compare(p.Line, line) })
	if place < MaxLineProblems {
		r.Problems = slices.Insert(r.Problems[:min(len(r.Problems), MaxLineProblems-1)], place, LineProblem{line, cause})
	}
}
