package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"time"
)

// archiveMember is one member of an archive.
type archiveMember struct {
	name       string // with slashes
	data       []byte
	executable bool
}

func (f archiveMember) getMode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// buildTarArchive and buildZipArchive put the files under dir, and store no owner or host information.
func buildTarArchive(dir string, files []archiveMember, date time.Time) ([]byte, error) {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	w := tar.NewWriter(compressor)
	for _, f := range files {
		header := &tar.Header{Name: dir + "/" + f.name, Size: int64(len(f.data)), Mode: int64(f.getMode()), ModTime: date}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressor.Close())
	return out.Bytes(), err
}

func buildZipArchive(dir string, files []archiveMember, date time.Time) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: dir + "/" + f.name, Method: zip.Deflate, Modified: date}
		header.SetMode(f.getMode())
		member, err := w.CreateHeader(header)
		if err == nil {
			_, err = member.Write(f.data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
