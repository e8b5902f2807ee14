package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// chart draws ratios as bars on a logarithmic axis, in SVG.
func chart(bars []bar) string {
	const (
		width, labels, margin = 860, 380, 70
		top, rowHeight        = 44, 26
	)
	decades := 1.0
	for _, b := range bars {
		decades = max(decades, math.Log10(b.ratio))
	}
	x := func(ratio float64) float64 { return labels + math.Log10(ratio)/decades*(width-labels-margin) }
	bottom := top + rowHeight*len(bars)

	var out strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328">`, width, bottom+30)
	add(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	add(`<text x="%d" y="24" font-weight="bold">Times as fast as the fastest peer (logarithmic)</text>`, labels)
	for tick := 1.0; math.Log10(tick) <= decades; tick *= 10 {
		add(`<path d="M%.1f %dV%d" stroke="#d0d7de"/>`, x(tick), top-6, bottom)
		add(`<text x="%.1f" y="%d" text-anchor="middle" fill="#656d76">%.0f×</text>`, x(tick), bottom+18, tick)
	}
	for i, b := range bars {
		y, from, to := top+rowHeight*i, min(x(b.ratio), labels), max(x(b.ratio), labels)
		add(`<text x="%.1f" y="%d" text-anchor="end">%s</text>`, from-10, y+14, html.EscapeString(b.label))
		add(`<rect x="%.1f" y="%d" width="%.1f" height="18" fill="#0969da"/>`, from, y, to-from)
		add(`<text x="%.1f" y="%d">%s×</text>`, to+6, y+14, figure(b.ratio))
	}
	add(`</svg>`)
	return out.String()
}
