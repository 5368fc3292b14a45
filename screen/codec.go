package screen

import "encoding/binary"

// A decoder decodes untrusted bytes. After a failure it yields only zeros.
type decoder struct {
	data      []byte
	hasFailed bool
}

func (d *decoder) requireCondition(ok bool) {
	if !ok {
		d.data, d.hasFailed = nil, true
	}
}

func (d *decoder) readUvarint(limit uint64) uint64 {
	v, n := binary.Uvarint(d.data)
	d.requireCondition(n > 0 && v <= limit)
	if d.hasFailed {
		return 0
	}
	d.data = d.data[n:]
	return v
}

func (d *decoder) readInt(limit int) int { return int(d.readUvarint(uint64(limit))) }

func (d *decoder) readBytes(n int) []byte {
	d.requireCondition(n <= len(d.data))
	if d.hasFailed {
		return nil
	}
	consumed := d.data[:n]
	d.data = d.data[n:]
	return consumed
}

// A codec either serializes the values passed to it or deserializes into them, so that one function defines a
// format in both directions.
type codec struct {
	isReading bool
	decoder
	output []byte
	// writeDirect, if set, flushes out and then writes data, so that a large value is not copied.
	writeDirect func(data []byte)
}

// serializeNumber reads or writes a number from 0 to limit.
func serializeNumber[T ~uint8 | ~uint32 | ~int32 | ~int | ~int64](c *codec, v *T, limit T) {
	if c.isReading {
		*v = T(c.readUvarint(uint64(limit)))
	} else {
		c.output = binary.AppendUvarint(c.output, uint64(*v))
	}
}

func (c *codec) serializeBool(v *bool) {
	var n uint8
	if *v {
		n = 1
	}
	serializeNumber(c, &n, 1)
	if c.isReading {
		*v = n == 1
	}
}

// serializeBytes reads or writes at most limit bytes. A slice that it reads aliases the input.
func (c *codec) serializeBytes(v *[]byte, limit int) {
	n := len(*v)
	serializeNumber(c, &n, limit)
	switch {
	case c.isReading:
		*v = c.readBytes(n)
	case c.writeDirect != nil && n >= chunkBytes:
		c.writeDirect(*v)
	default:
		c.output = append(c.output, *v...)
	}
}

func (c *codec) serializeString(v *string, limit int) {
	n := len(*v)
	serializeNumber(c, &n, limit)
	if c.isReading {
		*v = string(c.readBytes(n))
	} else {
		c.output = append(c.output, *v...)
	}
}

// serializeList reads or writes at most limit items.
func serializeList[T any](c *codec, list *[]T, limit int, item func(*T)) {
	n := len(*list)
	serializeNumber(c, &n, limit)
	if c.isReading {
		*list = make([]T, n)
	}
	for i := range *list {
		item(&(*list)[i])
	}
}
