package render

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/broadhead-go/broadhead/internal/simd"
)

// Dates, times and periods are written as ISO 8601 has them. The arithmetic is
// done here because a time.Time cannot hold every value of these types.

const (
	secondsPerDay = 24 * 60 * 60
	millisPerDay  = 1000 * secondsPerDay
)

// bindInstant binds a date, a time of day or a timestamp.
func (b *binder) bindInstant(typ arrow.DataType, data arrow.ArrayData) appender {
	switch typ := typ.(type) {
	case *arrow.Date32Type:
		days := arrow.GetValues[int32](data, 1)
		return func(_ *output, dst []byte, row int) []byte { return appendDate(dst, int64(days[row])) }
	case *arrow.Date64Type:
		millis := arrow.GetValues[int64](data, 1)
		return func(_ *output, dst []byte, row int) []byte {
			if millis[row]%millisPerDay == 0 {
				return appendDate(dst, millis[row]/millisPerDay)
			}
			return appendTimestamp(dst, millis[row], arrow.Millisecond)
		}
	case *arrow.Time32Type:
		return bindTime[int32](data, typ.Unit)
	case *arrow.Time64Type:
		return bindTime[int64](data, typ.Unit)
	}
	stamp := typ.(*arrow.TimestampType)
	ticks, zone := arrow.GetValues[int64](data, 1), b.zone(stamp)
	if zone == nil {
		return func(_ *output, dst []byte, row int) []byte { return appendTimestamp(dst, ticks[row], stamp.Unit) }
	}
	return func(out *output, dst []byte, row int) []byte {
		seconds, fraction := splitSeconds(ticks[row], stamp.Unit)
		offset := out.offsets.at(zone, seconds)
		return appendOffset(appendFraction(appendDateTime(dst, seconds+offset), fraction, stamp.Unit), offset)
	}
}

// bindTime writes a time outside the day with its sign and all of its hours.
func bindTime[T int32 | int64](data arrow.ArrayData, unit arrow.TimeUnit) appender {
	ticks := arrow.GetValues[T](data, 1)
	return func(_ *output, dst []byte, row int) []byte {
		dst, magnitude := simd.AppendSign(dst, int64(ticks[row]))
		perSecond := simd.PowersOfTen[fractionDigits(unit)]
		return appendFraction(appendClock(dst, magnitude/perSecond), magnitude%perSecond, unit)
	}
}

func fractionDigits(unit arrow.TimeUnit) int { return 3 * int(unit) }

func appendTimestamp(dst []byte, ticks int64, unit arrow.TimeUnit) []byte {
	seconds, fraction := splitSeconds(ticks, unit)
	return appendFraction(appendDateTime(dst, seconds), fraction, unit)
}

// splitSeconds divides by constants, which the compiler turns into multiplications.
func splitSeconds(ticks int64, unit arrow.TimeUnit) (seconds int64, fraction uint64) {
	var rest int64
	switch unit {
	case arrow.Second:
		seconds = ticks
	case arrow.Millisecond:
		seconds, rest = floorDivide(ticks, 1e3)
	case arrow.Microsecond:
		seconds, rest = floorDivide(ticks, 1e6)
	case arrow.Nanosecond:
		seconds, rest = floorDivide(ticks, 1e9)
	}
	return seconds, uint64(rest)
}

func appendDateTime(dst []byte, seconds int64) []byte {
	days, seconds := floorDivide(seconds, secondsPerDay)
	return appendClock(append(appendDate(dst, days), 'T'), uint64(seconds))
}

// appendOffset appends an offset of whole minutes, given in seconds.
func appendOffset(dst []byte, offset int64) []byte {
	if offset == 0 {
		return append(dst, 'Z')
	}
	dst = appendClock(append(dst, "+-"[bit(offset < 0)]), uint64(max(offset, -offset)))
	return dst[:len(dst)-len(":00")]
}

func floorDivide(v, by int64) (quotient, remainder int64) {
	quotient, remainder = v/by, v%by
	negative := remainder >> 63
	return quotient + negative, remainder + by&negative
}

// appendDate appends the Gregorian date that lies days after 1970-01-01. It
// counts in cycles of 400 years that start on 1 March, so leap days come last.
func appendDate(dst []byte, days int64) []byte {
	const daysPerCycle, daysBeforeEpoch, daysBeforeYear10000 = 146097, 719468, 3652365
	const daysFromMarchOn = 306
	var cycles int64
	if days += daysBeforeEpoch; uint64(days) >= daysBeforeYear10000 {
		cycles, days = floorDivide(days, daysPerCycle)
	}
	quarters := 4*uint32(days) + 3
	century := quarters / daysPerCycle
	quarters = quarters%daysPerCycle | 3
	dayOfYear := quarters % 1461 / 4
	year := uint64(100*century+quarters/1461) + uint64(bit(dayOfYear >= daysFromMarchOn))

	// Behind a branch, this keeps the place of the next date from waiting for this one's year.
	if cycles != 0 {
		if dst, year = simd.AppendSign(dst, 400*cycles+int64(year)); year > 9999 {
			dst, year = simd.AppendUint(dst, year/10000), year%10000
		}
	}
	monthAndDay := 2141*dayOfYear + 197913 // the month, from 3 to 14, is the high half
	month, day := monthAndDay>>16-12*uint32(bit(dayOfYear >= daysFromMarchOn)), monthAndDay&0xffff/2141+1
	dst = binary.LittleEndian.AppendUint64(dst, twoDigits(uint32(year)/100)|twoDigits(uint32(year)%100)<<16|'-'<<32|twoDigits(month)<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(twoDigits(day)))
}

// twoDigits returns a number below 100 as text, with the first character lowest.
func twoDigits(v uint32) uint64 {
	tens := v * 103 >> 10
	return uint64(v<<8 - tens*(10<<8-1) + 0x3030)
}

// appendClock appends seconds as hh:mm:ss.
func appendClock(dst []byte, seconds uint64) []byte {
	if seconds >= 100*3600 {
		dst, seconds = simd.AppendUint(dst, seconds/(100*3600)), seconds%(100*3600)
	}
	s := uint32(seconds)
	minutes, hours := s/60, s/3600
	return binary.LittleEndian.AppendUint64(dst, twoDigits(hours)|':'<<16|twoDigits(minutes-60*hours)<<24|':'<<40|twoDigits(s-60*minutes)<<48)
}

func appendFraction(dst []byte, ticks uint64, unit arrow.TimeUnit) []byte {
	if unit == arrow.Second {
		return dst
	}
	return simd.AppendPadded(append(dst, '.'), ticks, fractionDigits(unit))
}

// bindPeriod binds a duration or an interval. Each part carries its own sign.
func bindPeriod(typ arrow.DataType, data arrow.ArrayData) appender {
	switch typ.ID() {
	case arrow.INTERVAL_MONTHS:
		months := arrow.GetValues[int32](data, 1)
		return func(_ *output, dst []byte, row int) []byte { return appendPart(append(dst, 'P'), months[row], 'M') }
	case arrow.INTERVAL_DAY_TIME:
		values := arrow.GetValues[arrow.DayTimeInterval](data, 1)
		return func(_ *output, dst []byte, row int) []byte {
			v := values[row]
			return appendSeconds(appendPart(append(dst, 'P'), v.Days, 'D'), int64(v.Milliseconds), arrow.Millisecond)
		}
	case arrow.INTERVAL_MONTH_DAY_NANO:
		values := arrow.GetValues[arrow.MonthDayNanoInterval](data, 1)
		return func(_ *output, dst []byte, row int) []byte {
			v := values[row]
			dst = appendPart(appendPart(append(dst, 'P'), v.Months, 'M'), v.Days, 'D')
			return appendSeconds(dst, v.Nanoseconds, arrow.Nanosecond)
		}
	}
	ticks, unit := arrow.GetValues[int64](data, 1), typ.(*arrow.DurationType).Unit
	return func(_ *output, dst []byte, row int) []byte { return appendSeconds(append(dst, 'P'), ticks[row], unit) }
}

func appendPart(dst []byte, v int32, designator byte) []byte {
	return append(simd.AppendInt(dst, int64(v)), designator)
}

// appendSeconds appends the time part of a period, without trailing zeros.
func appendSeconds(dst []byte, ticks int64, unit arrow.TimeUnit) []byte {
	dst, magnitude := simd.AppendSign(append(dst, 'T'), ticks)
	perSecond := simd.PowersOfTen[fractionDigits(unit)]
	dst = simd.AppendUint(dst, magnitude/perSecond)
	if fraction := magnitude % perSecond; fraction != 0 {
		dst = appendFraction(dst, fraction, unit)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return append(dst, 'S')
}
