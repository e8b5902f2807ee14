//go:build !linux

package pool

const hasHugePages = false

func adviseHugePages([]byte) {}
