// Command sumdb lets the tests reach Go's transparency log, golang.org/x/mod/sumdb. Every hash,
// tile, proof and signature is that library's. Only the C2SP framing around them is written here.
//
// It reads one JSON request, prints one JSON answer, and exits 1 if the library refuses.
package main

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const height = 8

type request struct {
	Folder, Key, Text, Old string
	Entries                [][]byte
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// open verifies a checkpoint's signature.
func open(text, key string) tlog.Tree {
	signed := must(note.Open([]byte(text), note.VerifierList(must(note.NewVerifier(key)))))
	lines := strings.Split(signed.Text, "\n")
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

// split reads a line that ends in a number, hashes, an empty line and a checkpoint.
func split(text, key string) (int64, []tlog.Hash, tlog.Tree) {
	head, checkpoint, _ := strings.Cut(strings.TrimPrefix(text, "c2sp.org/tlog-proof@v1\n"), "\n\n")
	lines := strings.Split(head, "\n")
	var hashes []tlog.Hash
	for _, line := range lines[1:] {
		hashes = append(hashes, must(tlog.ParseHash(line)))
	}
	return must(strconv.ParseInt(strings.Fields(lines[0])[1], 10, 64)), hashes, open(checkpoint, key)
}

// folder is a log in C2SP's layout, whose paths omit the height and call data "entries".
type folder string

func (f folder) path(tile tlog.Tile) string {
	layout := strings.NewReplacer("tile/8/data", "tile/entries", "tile/8", "tile")
	return filepath.Join(string(f), layout.Replace(tile.Path()))
}

func (folder) Height() int                     { return height }
func (folder) SaveTiles([]tlog.Tile, [][]byte) {}

func (f folder) ReadTiles(tiles []tlog.Tile) (data [][]byte, _ error) {
	for _, tile := range tiles {
		data = append(data, must(os.ReadFile(f.path(tile))))
	}
	return data, nil
}

func (f folder) write(tile tlog.Tile, data []byte) {
	check(os.MkdirAll(filepath.Dir(f.path(tile)), 0o755))
	check(os.WriteFile(f.path(tile), data, 0o644))
}

// read gives a log's entries, each proven from the hash tiles up to the signed root.
func read(f folder, key string) (entries [][]byte) {
	tree := open(string(must(os.ReadFile(filepath.Join(string(f), "checkpoint")))), key)
	hashes := tlog.TileHashReader(tree, f)
	for start := int64(0); start < tree.N; start += 1 << height {
		tile := tlog.Tile{H: height, L: -1, N: start >> height, W: 1 << height}
		if rest := int(tree.N - start); rest < tile.W {
			tile.W = rest
		}
		for bundle := must(os.ReadFile(f.path(tile))); len(bundle) > 0; {
			end, index := 2+binary.BigEndian.Uint16(bundle), int64(len(entries))
			proof := must(tlog.ProveRecord(tree.N, index, hashes))
			check(tlog.CheckRecord(proof, tree.N, tree.Hash, index, tlog.RecordHash(bundle[2:end])))
			entries, bundle = append(entries, bundle[2:end]), bundle[end:]
		}
	}
	return entries
}

// write makes a log of the entries under a new key, and gives every checkpoint and proof of it.
func write(f folder, entries [][]byte) any {
	var stored []tlog.Hash
	hashes := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, index := range indexes {
			found = append(found, stored[index])
		}
		return found, nil
	})
	const origin = "example.com/go"
	secret, key, err := note.GenerateKey(rand.Reader, origin)
	check(err)
	size, checkpoints := int64(len(entries)), []string{}
	for index, entry := range entries {
		stored = append(stored, must(tlog.StoredHashes(int64(index), entry, hashes))...)
		text := fmt.Sprintf("%s\n%d\n%s\n", origin, index+1, must(tlog.TreeHash(int64(index+1), hashes)))
		signed := must(note.Sign(&note.Note{Text: text}, must(note.NewSigner(secret))))
		checkpoints = append(checkpoints, string(signed))
	}
	for _, tile := range tlog.NewTiles(height, 0, size) {
		f.write(tile, must(tlog.ReadTileData(tile, hashes)))
		if tile.L == 0 {
			var bundle []byte
			for _, entry := range entries[tile.N<<height:][:tile.W] {
				bundle = append(binary.BigEndian.AppendUint16(bundle, uint16(len(entry))), entry...)
			}
			f.write(tlog.Tile{H: height, L: -1, N: tile.N, W: tile.W}, bundle)
		}
	}
	check(os.WriteFile(filepath.Join(string(f), "checkpoint"), []byte(checkpoints[size-1]), 0o644))
	inclusion, consistency := []tlog.RecordProof{}, []tlog.TreeProof{}
	for index := range entries {
		inclusion = append(inclusion, must(tlog.ProveRecord(size, int64(index), hashes)))
		consistency = append(consistency, must(tlog.ProveTree(size, int64(index+1), hashes)))
	}
	return map[string]any{
		"key": key, "checkpoints": checkpoints, "inclusion": inclusion, "consistency": consistency,
	}
}

func main() {
	var in request
	var out any
	check(json.NewDecoder(os.Stdin).Decode(&in))
	switch os.Args[1] {
	case "read":
		out = read(folder(in.Folder), in.Key)
	case "write":
		out = write(folder(in.Folder), in.Entries)
	case "inclusion":
		index, proof, tree := split(in.Text, in.Key)
		check(tlog.CheckRecord(proof, tree.N, tree.Hash, index, tlog.RecordHash(in.Entries[0])))
	case "consistency":
		size, proof, tree := split(in.Text, in.Key)
		check(tlog.CheckTree(proof, tree.N, tree.Hash, size, open(in.Old, in.Key).Hash))
	default:
		log.Fatal("unknown command")
	}
	check(json.NewEncoder(os.Stdout).Encode(out))
}
