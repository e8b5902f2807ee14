//go:build !amd64 || purego

package simd

const hasAssembly = false
