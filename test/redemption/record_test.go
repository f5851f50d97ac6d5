package redemption_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

var record = flag.Bool("record", false, "write the histories that the workflows package replays")

// ofTheMachine are the fields that name a host, a path or a build. A replay reads none of them.
var ofTheMachine = []protoreflect.Name{"identity", "stack_trace", "task_queue", "worker_version", "binary_checksum"}

// writeHistories writes each history to a file of its name, an event a line.
func writeHistories(t *testing.T, histories map[string][]*history.HistoryEvent) {
	const dir = "../../workflows/testdata"
	require.NoError(t, os.MkdirAll(dir, 0o755))
	for name, events := range histories {
		lines := make([][]byte, len(events))
		for i, event := range events {
			require.NoError(t, protorange.Range(event.ProtoReflect(), forgetTheMachine))
			spaced, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(event)
			require.NoError(t, err)
			lines[i], err = json.Marshal(json.RawMessage(spaced))
			require.NoError(t, err)
		}
		content := slices.Concat([]byte("{\"events\": [\n"), bytes.Join(lines, []byte(",\n")), []byte("\n]}\n"))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+".json"), content, 0o644))
	}
}

func forgetTheMachine(at protopath.Values) error {
	message, ok := at.Index(-1).Value.Interface().(protoreflect.Message)
	if !ok {
		return nil
	}
	for _, name := range ofTheMachine {
		// The queue of the start is the product's own. Those of later tasks are named for their worker's host.
		atStart := name == "task_queue" && message.Descriptor().Name() == "WorkflowExecutionStartedEventAttributes"
		if field := message.Descriptor().Fields().ByName(name); field != nil && !atStart {
			message.Clear(field)
		}
	}
	return nil
}
