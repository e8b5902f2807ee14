package cast

import (
	"bytes"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

func temporalFormatter(d arrow.ArrayData) formatter {
	k, tick, ticks := kindOf(d.DataType()), tickOf(d.DataType()), ticksOf(d)
	zone := ""
	if t, ok := d.DataType().(*arrow.TimestampType); ok && t.TimeZone != "" {
		zone = "+00"
	}
	return func(dst []byte, row int) []byte {
		v := ticks(row)
		switch {
		case k == clock, k == duration:
			return appendClock(dst, v, tick)
		case v == infinity:
			return append(dst, "infinity"...)
		case v == -infinity:
			return append(dst, "-infinity"...)
		}
		days, rest := floorDivide(v, int64(day/tick))
		if dst = appendDate(dst, days); k == date {
			return dst
		}
		return append(appendClock(append(dst, ' '), rest, tick), zone...)
	}
}

func appendDate(dst []byte, days int64) []byte {
	year, month, dayOfMonth := time.Unix(days*int64(day/time.Second), 0).UTC().Date()
	era := ""
	if year <= 0 {
		year, era = 1-year, " (BC)"
	}
	dst = append(appendPadded(dst, int64(year), 4), '-')
	dst = append(appendPadded(dst, int64(month), 2), '-')
	return append(appendPadded(dst, int64(dayOfMonth), 2), era...)
}

// appendClock appends HH:MM:SS, with as many hours and as much of a fraction as it takes.
func appendClock(dst []byte, ticks int64, tick time.Duration) []byte {
	size, perSecond := uint64(ticks), uint64(time.Second/tick)
	if ticks < 0 {
		dst, size = append(dst, '-'), -size
	}
	seconds, fraction := size/perSecond, size%perSecond
	dst = append(appendPadded(dst, int64(seconds/3600), 2), ':')
	dst = append(appendPadded(dst, int64(seconds/60%60), 2), ':')
	if dst = appendPadded(dst, int64(seconds%60), 2); fraction == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), int64(fraction)*int64(tick), 9), "0")
}

// appendPadded appends v, which is not negative, with zeros in front up to width digits.
func appendPadded(dst []byte, v int64, width int) []byte {
	if width == 2 && v < 100 {
		return append(dst, '0'+byte(v/10), '0'+byte(v%10))
	}
	for ; width > 1 && v < pow10(width-1); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, v, 10)
}

func appendInterval(dst []byte, v arrow.MonthDayNanoInterval) []byte {
	start := len(dst)
	for _, part := range []struct {
		count int32
		unit  string
	}{{v.Months / 12, " year"}, {v.Months % 12, " month"}, {v.Days, " day"}} {
		if part.count == 0 {
			continue
		}
		dst = append(strconv.AppendInt(dst, int64(part.count), 10), part.unit...)
		if part.count != 1 && part.count != -1 {
			dst = append(dst, 's')
		}
		dst = append(dst, ' ')
	}
	if v.Nanoseconds == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	return appendClock(dst, v.Nanoseconds, time.Nanosecond)
}
