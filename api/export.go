package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"os"
	"time"

	"github.com/gofiber/fiber/v2"
	"golang.org/x/sync/semaphore"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/codefile"
	"github.com/dibs/dibs/internal/paging"
)

const (
	// exportPageSize is how many rows an export holds in memory.
	exportPageSize = 2000
	// pagesAtOnce leaves most of Postgres's connections to other requests, however many exports are running.
	pagesAtOnce = 2
	// workbooksAtOnce is small, because building one takes tens of megabytes.
	workbooksAtOnce = 4
)

var errTooManyWorkbooks = coupon.TryLater(coupon.Unavailable, "Other xlsx files are being built. Try again shortly, or ask for CSV.", 10*time.Second)

// exportLimits bound the work that a node's exports do at once. An export holds neither while it waits for its reader.
type exportLimits struct{ pages, workbooks *semaphore.Weighted }

func newExportLimits() exportLimits {
	return exportLimits{pages: semaphore.NewWeighted(pagesAtOnce), workbooks: semaphore.NewWeighted(workbooksAtOnce)}
}

// table is a whole list as a file. Its functions run after the handler has returned, so they
// must not touch the request.
type table[Item any] struct {
	name string
	// export is for the audit log. It is zero for a table without codes or people.
	export coupon.Export
	header []string
	// figures is true if no cell has a user's text, so that numbers can be written as numbers.
	figures bool
	// count may stop at atMost.
	count func(ctx context.Context, atMost int32) (int64, error)
	list  func(context.Context, paging.Request) (paging.Page[Item], error)
	cells func(Item) []string
}

func wantsFile(format wire.ListFormat) bool { return format != "" && format != wire.ListFormatJSON }

// answerFile streams a table. If it fails midway, the connection breaks, so that no client takes
// part of the file for the whole.
func answerFile[Item any](c *fiber.Ctx, s *Server, asked wire.ListFormat, table table[Item]) error {
	if !asked.Valid() {
		return coupon.Invalid("format", "must be json, csv or xlsx")
	}
	// Once the file has begun, it is too late to say why it cannot end.
	if asked == wire.ListFormatXlsx {
		rows, err := table.count(c.UserContext(), codefile.MaxSheetRows+1)
		if err != nil {
			return err
		}
		if rows > codefile.MaxSheetRows {
			return codefile.ErrSheetFull
		}
	}
	write, abandon := table.writeCSV, func() {}
	if asked == wire.ListFormatXlsx {
		if s.exports.workbooks.Acquire(c.UserContext(), 1) != nil {
			return errTooManyWorkbooks
		}
		write, abandon = table.writeWorkbook, func() { s.exports.workbooks.Release(1) }
	}
	table.export.Format = string(asked)
	if err := s.services.Audit.Export(c.UserContext(), table.export); err != nil {
		abandon()
		return err
	}
	format, id := codefile.Format(asked), web.RequestID(c)
	from, to := io.Pipe()
	go func() {
		err := write(to, s.exports)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			slog.Warn("an export broke off", "requestId", id, "error", err)
		}
		to.CloseWithError(err)
	}()
	c.Attachment(table.name + "." + string(format))
	c.Set(fiber.HeaderContentType, format.ContentType())
	return c.SendStream(download{from, c.Context().Conn()})
}

// writeCSV sends each page once it is encoded, so that a reader who stalls keeps only those bytes in memory.
func (t table[Item]) writeCSV(to io.Writer, limits exportLimits) error {
	var encoded bytes.Buffer
	return t.encode(&encoded, codefile.CSV, limits, func() error {
		_, err := encoded.WriteTo(to)
		return err
	})
}

// writeWorkbook releases the slot that its caller has taken once the whole file is on disk, so that a reader who
// stalls keeps no other workbook waiting.
func (t table[Item]) writeWorkbook(to io.Writer, limits exportLimits) error {
	file, err := os.CreateTemp("", codefile.TempPrefix)
	if err == nil {
		defer func() { _ = os.Remove(file.Name()) }() // codefile.RemoveLeftovers tries again
		defer file.Close()
		err = t.encode(file, codefile.XLSX, limits, func() error { return nil })
	}
	if limits.workbooks.Release(1); err != nil {
		return err
	}
	_, err = io.Copy(to, io.NewSectionReader(file, 0, math.MaxInt64))
	return err
}

// encode calls flush after each page, and at the end.
func (t table[Item]) encode(to io.Writer, format codefile.Format, limits exportLimits, flush func() error) error {
	file, err := codefile.NewWriter(to, format, t.header)
	if err != nil {
		return err
	}
	defer file.Discard()
	write := file.Write
	if t.figures {
		write = file.WriteFigures
	}
	list := func(request paging.Request) (paging.Page[Item], error) {
		_ = limits.pages.Acquire(context.Background(), 1) // only a context's end could fail it
		defer limits.pages.Release(1)
		ctx, cancel := context.WithTimeout(context.Background(), web.RequestTimeout)
		defer cancel()
		return t.list(ctx, request)
	}
	err = paging.Each(exportPageSize, list, func(items []Item) error {
		for _, item := range items {
			if err := write(t.cells(item)); err != nil {
				return err
			}
		}
		clear(items)
		return flush()
	})
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return flush()
}

// download may take as long as it keeps moving.
type download struct {
	*io.PipeReader
	connection net.Conn
}

func (d download) Read(into []byte) (int, error) {
	n, err := d.PipeReader.Read(into)
	_ = d.connection.SetWriteDeadline(time.Now().Add(writeTimeout))
	return n, err
}
