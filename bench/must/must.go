// Package must ends a run that cannot be measured. It panics, so that the deferred calls stop the servers.
package must

// Do takes the outcome of a call that returns only an error.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}

// Get takes the outcome of a call that returns a value too.
func Get[Value any](value Value, err error) Value {
	Do(err)
	return value
}
