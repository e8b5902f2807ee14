package simd

import "encoding/binary"

// Dates and times are written as ISO 8601 has them. The arithmetic is done here
// because a time.Time cannot hold every value of Arrow's types. It counts in cycles
// of 400 years that start on 1 March, so leap days come last.
const (
	secondsPerDay       = 24 * 60 * 60
	daysPerCycle        = 146097
	daysBeforeEpoch     = 719468 // from 0000-03-01, like the next
	daysBeforeYear10000 = 3652365
	daysFromMarchOn     = 306
)

// SplitSeconds splits ticks that have 0, 3, 6 or 9 digits after the point.
func SplitSeconds(ticks int64, scale int) (seconds int64, fraction uint64) {
	var rest int64
	switch scale { // the compiler divides by a constant by multiplying
	case 0:
		seconds = ticks
	case 3:
		seconds, rest = floorDivide(ticks, 1e3)
	case 6:
		seconds, rest = floorDivide(ticks, 1e6)
	default:
		seconds, rest = floorDivide(ticks, 1e9)
	}
	return seconds, uint64(rest)
}

// AppendTimestamp appends the time that lies seconds, and a fraction of scale
// digits, after the start of 1970.
func AppendTimestamp(dst []byte, seconds int64, fraction uint64, scale int) []byte {
	days, seconds := floorDivide(seconds, secondsPerDay)
	return AppendFraction(AppendClock(append(AppendDate(dst, days), 'T'), uint64(seconds)), fraction, scale)
}

// AppendFraction appends a point and scale digits, unless that is none.
func AppendFraction(dst []byte, fraction uint64, scale int) []byte {
	if scale == 0 {
		return dst
	}
	return AppendPadded(append(dst, '.'), fraction, scale)
}

func floorDivide(v, by int64) (quotient, remainder int64) {
	quotient, remainder = v/by, v%by
	negative := remainder >> 63
	return quotient + negative, remainder + by&negative
}

// AppendDate appends the Gregorian date that lies days after 1970-01-01.
func AppendDate(dst []byte, days int64) []byte {
	var cycles int64
	if days += daysBeforeEpoch; uint64(days) >= daysBeforeYear10000 {
		cycles, days = floorDivide(days, daysPerCycle)
	}
	quarters := 4*uint32(days) + 3
	century := quarters / daysPerCycle
	quarters = quarters%daysPerCycle | 3
	dayOfYear := quarters % 1461 / 4
	nextYear := (daysFromMarchOn - 1 - dayOfYear) >> 31
	year := uint64(100*century + quarters/1461 + nextYear)

	// Behind a branch, this keeps the place of the next date from waiting for this one's year.
	if cycles != 0 {
		if dst, year = AppendSign(dst, 400*cycles+int64(year)); year > 9999 {
			dst, year = AppendUint(dst, year/10000), year%10000
		}
	}
	monthAndDay := 2141*dayOfYear + 197913 // the month, from 3 to 14, is the high half
	month, day := monthAndDay>>16-12*nextYear, monthAndDay&0xffff/2141+1
	dst = binary.LittleEndian.AppendUint64(dst, twoDigits(uint32(year)/100)|twoDigits(uint32(year)%100)<<16|'-'<<32|twoDigits(month)<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(twoDigits(day)))
}

// twoDigits returns a number below 100 as text, with the first character lowest.
func twoDigits(v uint32) uint64 {
	tens := v * 103 >> 10
	return uint64(v<<8 - tens*(10<<8-1) + 0x3030)
}

// AppendClock appends seconds as hh:mm:ss.
func AppendClock(dst []byte, seconds uint64) []byte {
	if seconds >= 100*3600 {
		dst, seconds = AppendUint(dst, seconds/(100*3600)), seconds%(100*3600)
	}
	s := uint32(seconds)
	minutes, hours := s/60, s/3600
	return binary.LittleEndian.AppendUint64(dst, twoDigits(hours)|':'<<16|twoDigits(minutes-60*hours)<<24|':'<<40|twoDigits(s-60*minutes)<<48)
}
