package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/coupon"
)

const (
	prefix    = "BULK"
	pollEvery = 50 * time.Millisecond
)

// randomCodes writes a line for each code beforehand, in no order, as a file from elsewhere has them.
func (b *bench) randomCodes(lineStart string) *os.File {
	file := must.Get(os.CreateTemp(b.stage.Dir, "codes"))
	must.Do(os.Remove(file.Name()))
	lines := bufio.NewWriter(file)
	for range b.count {
		must.Get(lines.WriteString(lineStart + coupon.MintCode(prefix) + "\n"))
	}
	must.Do(lines.Flush())
	must.Get(file.Seek(0, io.SeekStart))
	return file
}

// timeLoad gives every load the same start, an empty table and a fresh checkpoint, and counts what it stored.
func (b *bench) timeLoad(load func()) time.Duration {
	b.exec("TRUNCATE coupon; UPDATE campaign_tally SET minted = 0")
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

func (b *bench) bareCopy() {
	rows := b.randomCodes(fmt.Sprint(b.campaign, "\t1\t"))
	defer rows.Close()
	connection := must.Get(b.postgres.Acquire(b.ctx))
	defer connection.Release()
	b.copied = b.timeLoad(func() {
		must.Get(connection.Conn().PgConn().CopyFrom(b.ctx, rows, "COPY coupon (campaign_id, job_id, code) FROM STDIN"))
	})
	b.report("bare COPY", b.copied, "")
}

func (b *bench) generate() {
	took := b.timeLoad(func() { b.runJob("generate", text(`{"count": %d}`, b.count)) })
	b.report("generate", took, b.restart())
}

func (b *bench) importCodes() {
	file := b.randomCodes("")
	took := b.timeLoad(func() { b.runJob("import", file) }) // sending the file closes it
	b.report("import", took, b.restart())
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
