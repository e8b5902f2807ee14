// Package register makes the filter and take functions of arrow-go's compute
// package use the kernels of package selection.
//
// It is a package of its own because importing compute adds to a program's size
// and start-up time.
package register

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/broadhead-go/broadhead/selection"
)

// Kernels replaces "filter", "array_filter", "take" and "array_take" in
// arrow-go's default registry. Call it once, before any of them runs.
//
// Results come from the allocator in the call's context, as they did before,
// unless opts say otherwise. Pass selection.WithAllocator(nil) for the faster
// recycling pool if the program never reads a value after releasing its array.
func Kernels(opts ...selection.Option) { In(compute.GetFunctionRegistry(), opts...) }

// In is like [Kernels] for one registry, such as a child of the default one.
func In(registry compute.FunctionRegistry, opts ...selection.Option) {
	for name, op := range map[string]operation{"filter": filter, "array_filter": filter, "take": take, "array_take": take} {
		original, ok := registry.GetFunction(name)
		if !ok {
			continue
		}
		if replaced, ok := original.(*function); ok {
			original = replaced.Function
		}
		registry.AddFunction(&function{original, op, opts}, true)
	}
}

// An operation is filter or take, for each kind of values.
type operation struct {
	accepts func(selector arrow.Type) bool
	array   func(values, selector arrow.Array, opts ...selection.Option) (arrow.Array, error)
	batch   func(arrow.RecordBatch, arrow.Array, ...selection.Option) (arrow.RecordBatch, error)
	chunked func(values, selector *arrow.Chunked, opts ...selection.Option) (*arrow.Chunked, error)
	table   func(arrow.Table, *arrow.Chunked, ...selection.Option) (arrow.Table, error)
}

var (
	filter = operation{isBoolean, filterArray, filterBatch, selection.FilterChunked, selection.FilterTable}
	take   = operation{arrow.IsInteger, selection.Take, selection.TakeBatch, selection.TakeChunked, selection.TakeTable}
)

func isBoolean(t arrow.Type) bool { return t == arrow.BOOL }

func filterArray(values, mask arrow.Array, opts ...selection.Option) (arrow.Array, error) {
	return selection.Filter(values, mask.(*array.Boolean), opts...)
}

func filterBatch(batch arrow.RecordBatch, mask arrow.Array, opts ...selection.Option) (arrow.RecordBatch, error) {
	return selection.FilterBatch(batch, mask.(*array.Boolean), opts...)
}

// A function leaves its description, and arguments that it does not know, to
// the one that it replaces.
type function struct {
	compute.Function
	op   operation
	opts []selection.Option
}

func (f *function) Execute(ctx context.Context, options compute.FunctionOptions, args ...compute.Datum) (compute.Datum, error) {
	if len(args) != 2 || args[0].Kind() == compute.KindScalar || !f.accepts(args[1]) {
		return f.Function.Execute(ctx, options, args...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	opts := append([]selection.Option{selection.WithAllocator(compute.GetAllocator(ctx))}, f.opts...)
	if emitsNulls(options) {
		opts = append(opts, selection.EmitNulls())
	}
	selector := chunkedOf(args[1])
	defer selector.Release()
	return f.op.apply(args[0], selector, args[1].Kind() == compute.KindChunked, opts)
}

func (f *function) accepts(selector compute.Datum) bool {
	kind := selector.Kind()
	return (kind == compute.KindArray || kind == compute.KindChunked) && f.op.accepts(selector.(compute.ArrayLikeDatum).Type().ID())
}

func emitsNulls(options compute.FunctionOptions) bool {
	switch o := options.(type) {
	case *compute.FilterOptions:
		return o != nil && o.NullSelection == compute.SelectionEmitNulls
	case compute.FilterOptions:
		return o.NullSelection == compute.SelectionEmitNulls
	default:
		return false
	}
}

// apply gives the kind of result that arrow-go would.
func (op operation) apply(values compute.Datum, selector *arrow.Chunked, isChunked bool, opts []selection.Option) (compute.Datum, error) {
	switch v := values.(type) {
	case *compute.TableDatum:
		return datumOf(op.table(v.Value, selector, opts...))
	case *compute.RecordDatum:
		whole, err := join(selector, opts)
		if err != nil {
			return nil, err
		}
		defer whole.Release()
		return datumOf(op.batch(v.Value, whole, opts...))
	case *compute.ChunkedDatum:
		return datumOf(op.chunked(v.Value, selector, opts...))
	case *compute.ArrayDatum:
		chunks := chunkedOf(v)
		defer chunks.Release()
		if isChunked {
			return datumOf(op.chunked(chunks, selector, opts...))
		}
		return datumOf(op.array(chunks.Chunk(0), selector.Chunk(0), opts...))
	default:
		return nil, fmt.Errorf("%w: cannot select rows of %s", arrow.ErrNotImplemented, values)
	}
}

// chunkedOf returns an array or a chunked array as the latter, retained.
func chunkedOf(d compute.Datum) *arrow.Chunked {
	if chunked, ok := d.(*compute.ChunkedDatum); ok {
		chunked.Value.Retain()
		return chunked.Value
	}
	a := d.(*compute.ArrayDatum).MakeArray()
	defer a.Release()
	return arrow.NewChunked(a.DataType(), []arrow.Array{a})
}

func join(c *arrow.Chunked, opts []selection.Option) (arrow.Array, error) {
	if len(c.Chunks()) == 0 {
		return array.MakeArrayOfNull(memory.DefaultAllocator, c.DataType(), 0), nil
	}
	return selection.Concat(c.Chunks(), opts...)
}

// datumOf takes over a result.
func datumOf[T interface{ Release() }](result T, err error) (compute.Datum, error) {
	if err != nil {
		return nil, err
	}
	defer result.Release()
	return compute.NewDatum(result), nil
}
