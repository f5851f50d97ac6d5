package codes_test

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/codefile"
	"github.com/dibs/dibs/test/rig"
)

// uploadRaw sends a body framed as the header says, and may then hang up its sending half.
func (d desk) uploadRaw(framing, body string, hangUp bool) rig.Answer {
	connection, err := net.Dial("tcp", strings.TrimPrefix(d.URL, "http://"))
	require.NoError(d.t, err)
	defer connection.Close()
	_, err = fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: dibs\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n%s", d.path("/coupons/import"), d.Credential, framing, body)
	require.NoError(d.t, err)
	if hangUp {
		require.NoError(d.t, connection.(*net.TCPConn).CloseWrite())
	}
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(d.t, err)
	defer response.Body.Close()
	answer := rig.Answer{Status: response.StatusCode}
	answer.Body, answer.Err = io.ReadAll(response.Body)
	return answer
}

func oversizedFilesAreRefused(t *testing.T, d desk) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	sheet, err := archive.Create("xl/worksheets/sheet1.xml")
	require.NoError(t, err)
	_, err = sheet.Write(make([]byte, 9<<20))
	require.NoError(t, err)
	require.NoError(t, archive.Close())

	// The first is answered although nearly all of it is never sent. The row limit, which takes
	// 20 MB to reach, is tested in codefile.
	for cause, answer := range map[string]rig.Answer{
		"larger than 256 MiB":     d.uploadRaw(fmt.Sprint("Content-Length: ", codefile.MaxBytes+1), plainList("HUGE", 1000), false),
		"more than 100 times its": d.upload("", bomb.String()),
	} {
		require.Contains(t, rig.Expect[client.Problem](t, answer, http.StatusRequestEntityTooLarge).Detail, cause)
	}
	require.Empty(t, d.codes(""))
}

func brokenUploadsImportNothing(t *testing.T, d desk) {
	const chunked = "Transfer-Encoding: chunked"
	file := plainList("BROKEN", 1000)
	chunk := fmt.Sprintf("%x\r\n%s\r\n", len(file), file)
	for _, answer := range []rig.Answer{
		d.uploadRaw(fmt.Sprint("Content-Length: ", len(file)), file[:len(file)-3], true),
		d.uploadRaw(chunked, chunk[:len(chunk)-5], true),
		d.uploadRaw(chunked, chunk, true),
	} {
		require.Contains(t, rig.Expect[client.Problem](t, answer, http.StatusBadRequest).Detail, "did not arrive whole")
	}
	require.Empty(t, everyItem[client.Job](t, d.Caller, d.path("/jobs?")))
	requireEnded(t, d.finish(d.uploadRaw(chunked, chunk+"0\r\n\r\n", false)), client.JobStatusSUCCEEDED, counts{imported: 1000})
}
