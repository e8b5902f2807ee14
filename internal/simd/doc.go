// Package simd holds Broadhead's leaf loops over plain slices.
//
// Each exported kernel checks the sizes of its arguments, then runs portable
// Go or, at a higher [Level], assembly. The portable form is always compiled
// and defines the behaviour. Kernels never read outside their inputs. Some
// write whole vectors past the end of their result; those say so, and ask for
// [Slack] bytes of spare capacity.
//
// The assembly is generated, one family of kernels per directory of the _gen
// module. Run "go generate" here after changing a generator.
package simd

//go:generate go run -C _gen ./selection

// Slack is the spare capacity, in bytes, that a kernel may overwrite past the
// end of its result.
const Slack = 128
