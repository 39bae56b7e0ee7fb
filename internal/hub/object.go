package hub

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/refprep/refprep/internal/fault"
)

// object is a JSON object in one of a folder's files. It remembers which keys were read, so that the others can
// be refused, and keeps its file's first fault, so that a reader checks once, at its end.
type object struct {
	place   string // Such as "tokenizer.json: model.", which a key follows.
	members map[string]json.RawMessage
	read    map[string]bool
	fault   *error
}

// readObject never returns nil. A file that is absent or damaged gives an object that does not exist.
func (f *folder) readObject(name string) (*object, error) {
	o := &object{place: name + ": ", read: map[string]bool{}, fault: new(error)}
	text, found, err := f.readText(name)
	if err != nil || !found {
		return o, err
	}
	o.members, err = parseObject[json.RawMessage](text)
	return o, inFile(name, err)
}

func parseObject[T any](text []byte) (members map[string]T, _ error) {
	err := json.Unmarshal(text, &members)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("line %d: it is not JSON: %w", line, err)
	}
	if err != nil || members == nil {
		return nil, fmt.Errorf("it should hold %s", describe(reflect.TypeFor[map[string]T]()))
	}
	return members, nil
}

func (o *object) exists() bool { return o.members != nil }

func (o *object) err() error { return *o.fault }

func (o *object) fail(key, format string, args ...any) {
	if *o.fault == nil {
		*o.fault = fmt.Errorf("%s%s %s", o.place, fault.Clip(key), fmt.Sprintf(format, args...))
	}
}

func (o *object) keys() []string { return slices.Sorted(maps.Keys(o.members)) }

func (o *object) has(key string) bool { return o.members[key] != nil }

// raw returns a key's value as JSON, which is null if the key is absent.
func (o *object) raw(key string) string {
	if !o.has(key) {
		return "null"
	}
	return string(o.members[key])
}

// shown returns a key's value for a message.
func (o *object) shown(key string) string {
	return fault.Clip(strings.Join(strings.Fields(o.raw(key)), " "))
}

func (o *object) isNull(key string) bool { return !o.has(key) || string(o.members[key]) == "null" }

func (o *object) isNumber(key string) bool { return o.startsWith(key, "-0123456789") }

func (o *object) isObject(key string) bool { return o.startsWith(key, "{") }

func (o *object) startsWith(key, anyOf string) bool {
	return o.has(key) && strings.IndexByte(anyOf, o.members[key][0]) >= 0
}

// get returns a key's value, or otherwise if it is absent, null or of another type. The last is a fault.
func get[T any](o *object, key string, otherwise T) (value T) {
	o.read[key] = true
	if o.isNull(key) {
		return otherwise
	}
	if json.Unmarshal(o.members[key], &value) != nil {
		o.fail(key, "is %s, and should be %s", o.shown(key), describe(reflect.TypeFor[T]()))
		return otherwise
	}
	return value
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int32:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.String:
		return "a string"
	case reflect.Slice, reflect.Map:
		container := map[reflect.Kind]string{reflect.Slice: "a list", reflect.Map: "an object"}[t.Kind()]
		if t.Elem() == reflect.TypeFor[json.RawMessage]() {
			return container
		}
		return container + ", each value " + describe(t.Elem())
	}
	return "of another type"
}

// child returns the object under a key.
func (o *object) child(key string) *object {
	return &object{o.place + key + ".", get[map[string]json.RawMessage](o, key, nil), map[string]bool{}, o.fault}
}

// list returns the list under a key as an object, and its keys in order.
func (o *object) list(key string) (items *object, keys []string) {
	items = &object{o.place + key + ".", map[string]json.RawMessage{}, map[string]bool{}, o.fault}
	for i, item := range get[[]json.RawMessage](o, key, nil) {
		keys = append(keys, fmt.Sprint(i))
		items.members[keys[i]] = item
	}
	return items, keys
}

func (o *object) put(key, value string) { o.members[key] = json.RawMessage(value) }

// putDefaults adds those of some members that are absent.
func (o *object) putDefaults(members string) {
	var defaults map[string]json.RawMessage
	if err := json.Unmarshal([]byte("{"+members+"}"), &defaults); err != nil {
		panic(err)
	}
	maps.Copy(defaults, o.members)
	o.members = defaults
}

func (o *object) rename(from, to string) {
	if o.has(from) {
		o.members[to] = o.members[from]
		delete(o.members, from)
	}
}

// expect refuses a key's value, unless it is null or one of some JSON values.
func (o *object) expect(key string, allowed ...string) {
	got := get[any](o, key, nil)
	if got != nil && !slices.ContainsFunc(allowed, func(text string) bool {
		var want any
		return json.Unmarshal([]byte(text), &want) == nil && reflect.DeepEqual(got, want)
	}) {
		o.fail(key, "is %s, which refprep cannot reproduce", o.shown(key))
	}
}

// refuseUnread refuses the keys that were not read and are not known to be idle. A key that is switched off
// does nothing, and one that starts with an underscore is a note of transformers to itself.
func (o *object) refuseUnread(idle ...string) {
	for _, key := range o.keys() {
		if !o.read[key] && !slices.Contains(idle, key) && !o.isNull(key) && o.raw(key) != "false" && !strings.HasPrefix(key, "_") {
			o.fail(key, "is a key that refprep does not know, and so cannot reproduce. If it changes no value, remove it from a copy of the folder")
		}
	}
}
