package arrowtest

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

func TestRandomArraysAreValid(t *testing.T) {
	r, mem := rand.New(rand.NewPCG(1, 2)), Allocator(t)
	types := Types()
	for range 1000 {
		types = append(types, Type(r, 3))
	}
	for _, dt := range types {
		n := r.IntN(20)
		a := Array(r, mem, dt, n)
		if err := array.ValidateFull(a); err != nil || len(Values(a)) != n {
			t.Fatalf("%d rows of %s: %v", n, dt, err)
		}
		a.Release()
	}
}

func TestValues(t *testing.T) {
	dt := arrow.MapOf(arrow.BinaryTypes.String, arrow.ListOf(arrow.PrimitiveTypes.Int8))
	got := Values(FromJSON(t, dt, `[null, [], [{"key": "k", "value": [1, null]}]]`))
	want := []any{nil, []any{}, []any{[]any{"k", []any{int8(1), nil}}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
