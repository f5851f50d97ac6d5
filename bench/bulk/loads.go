package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/codefile"
)

const (
	prefix    = "BULK"
	pollEvery = 50 * time.Millisecond
)

// row is one line of a file of codes. Its owner, status and expiry are those of a shop that moves to Dibs.
type row struct {
	code, owner string
	status      coupon.Status
	expiry      time.Time
}

// randomRows come in no order, as a file from elsewhere has them. One in ten is used, and one in fifty revoked.
func (b *bench) randomRows(yield func(row) bool) {
	firstExpiry := time.Now().AddDate(0, 1, 0).UTC().Truncate(time.Second)
	for i := range b.count {
		next := row{code: coupon.GenerateCode(prefix), owner: fmt.Sprint("user-", rand.Int64()), expiry: firstExpiry.Add(rand.N(365 * 24 * time.Hour).Truncate(time.Second))}
		if i%10 == 0 {
			next.status = coupon.Used
		} else if i%50 == 1 {
			next.status = coupon.Revoked
		}
		if !yield(next) {
			return
		}
	}
}

// prepare writes a file before the clock starts.
func (b *bench) prepare(write func(io.Writer)) *os.File {
	file := must.Get(os.CreateTemp(b.stage.Dir, "codes"))
	must.Do(os.Remove(file.Name()))
	buffered := bufio.NewWriter(file)
	write(buffered)
	must.Do(buffered.Flush())
	must.Get(file.Seek(0, io.SeekStart))
	return file
}

func (b *bench) lines(header string, line func(row) string) *os.File {
	return b.prepare(func(to io.Writer) {
		must.Get(io.WriteString(to, header))
		for next := range b.randomRows {
			must.Get(io.WriteString(to, line(next)+"\n"))
		}
	})
}

// timeLoad gives every load the same start, an empty table and a fresh checkpoint, and counts what it stored.
func (b *bench) timeLoad(load func()) time.Duration {
	b.exec("TRUNCATE coupon, campaign_activity; UPDATE campaign_tally SET minted = 0, used_before = 0, revoked = 0")
	b.exec("CHECKPOINT")
	took := timed(load)
	if stored := selectOne[int64](b, "SELECT count(*) FROM coupon"); stored != b.count {
		panic(fmt.Sprintf("%d codes were stored, not %d", stored, b.count))
	}
	return took
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// bareCopy sets the time that the following steps are compared with.
func (b *bench) bareCopy(step, columns string, line func(row) string) {
	rows := b.lines("", func(next row) string { return fmt.Sprint(b.campaign, "\t1\t", line(next)) })
	defer rows.Close()
	connection := must.Get(b.postgres.Acquire(b.ctx))
	defer connection.Release()
	b.copied = b.timeLoad(func() {
		must.Get(connection.Conn().PgConn().CopyFrom(b.ctx, rows, "COPY coupon (campaign_id, job_id, "+columns+") FROM STDIN"))
	})
	b.report(step, b.copied, "")
}

func onlyCode(r row) string { return r.code }

// load times a job. Sending a file closes it.
func (b *bench) load(step, route string, body io.Reader) {
	took := b.timeLoad(func() { b.runJob(route, body) })
	b.report(step, took, b.restart())
}

// loadWithTerms imports codes with an owner, a status and an expiry.
func (b *bench) loadWithTerms() {
	b.bareCopy("bare COPY with terms", "code, user_id, owned, status, valid_until", func(r row) string {
		return fmt.Sprintf("%s\t%s\tt\t%d\t%s", r.code, r.owner, r.status, r.expiry.Format(time.RFC3339))
	})
	header := []string{"code", "customer_id", "status", "expires_at"}
	cells := func(r row) []string {
		return []string{r.code, r.owner, r.status.String(), r.expiry.Format(time.DateTime)}
	}
	b.load("import with terms", "import", b.lines(strings.Join(header, ",")+"\n", func(r row) string { return strings.Join(cells(r), ",") }))
	if b.count > codefile.MaxSheetRows {
		return
	}
	// Excel keeps each text once, in a table that a reader must index. Dibs' own workbooks have none.
	b.load("import with terms, from xlsx", "import", b.prepare(func(to io.Writer) {
		book, line := excelize.NewFile(), 1
		must.Do(book.SetSheetRow("Sheet1", "A1", &header))
		for next := range b.randomRows {
			line++
			must.Do(book.SetSheetRow("Sheet1", fmt.Sprint("A", line), new(cells(next)[:3])))
			must.Do(book.SetCellValue("Sheet1", fmt.Sprint("D", line), next.expiry))
		}
		must.Do(book.Write(to))
	}))
}

func (b *bench) runJob(kind string, body io.Reader) {
	job := decode[client.Job](b.fetch(campaignPath(b.campaign, "/coupons/"+kind), body))
	for job.Status == client.JobStatusRUNNING {
		time.Sleep(pollEvery)
		job = decode[client.Job](b.fetch(fmt.Sprint("/v1/jobs/", job.ID), nil))
	}
}

func (b *bench) export() {
	var lines int64
	took := timed(func() {
		file := b.send(campaignPath(b.campaign, "/coupons?format=csv"), nil)
		defer file.Close()
		scanner := bufio.NewScanner(file)
		for scanner.Scan() {
			lines++
		}
		must.Do(scanner.Err())
	})
	if lines != b.count+1 {
		panic(fmt.Sprintf("%d lines were exported, not a header and %d", lines, b.count))
	}
	b.report("export as CSV", took, b.restart())
}

// restart returns the most memory that the server held, and starts another for the next step.
func (b *bench) restart() string {
	peak := b.node.Stop()
	b.node = must.Get(b.stage.Serve(b.ctx))
	return fmt.Sprint(peak>>20, " MB")
}

func (b *bench) report(step string, took time.Duration, memory string) {
	ratio := ""
	if b.copied > 0 {
		ratio = fmt.Sprintf("%.2f", took.Seconds()/b.copied.Seconds())
	}
	fmt.Printf("| %s | %.1f s | %.1f µs | %s | %s |\n", step, took.Seconds(), took.Seconds()*1e6/float64(b.count), ratio, memory)
}
