package lakedex.spark.leaf

import java.io.{ByteArrayInputStream, ByteArrayOutputStream}
import java.util.{ArrayList, Arrays}

import org.apache.parquet.format._

import lakedex.spark.core.Out

/** The Thrift structures that make a leaf a Parquet file for other readers.
  *
  * @param template the core's footer for a leaf without rows
  */
private[lakedex] final class LeafFooter(template: Array[Byte]) {
  private val file = Util.readFileMetaData(new ByteArrayInputStream(template))
  private var chunks = new ArrayList[ColumnChunk]
  private val scratch = new ByteArrayOutputStream

  /** Appends the header of the next page. */
  def startPage(primitive: PrimitiveColumn, slots: Int, plainSize: Int, storedSize: Int, crc: Int, leaf: Out): Unit = {
    val encoding = primitive.physical match {
      case Physical.Bytes => Encoding.DELTA_LENGTH_BYTE_ARRAY
      case Physical.Int32 | Physical.Int64 => Encoding.DELTA_BINARY_PACKED
      case _ => Encoding.PLAIN
    }
    val header = new PageHeader(PageType.DATA_PAGE, plainSize, storedSize).setCrc(crc)
      .setData_page_header(new DataPageHeader(slots, encoding, Encoding.RLE, Encoding.RLE))
    val offset = leaf.size
    val headerSize = append(leaf)(Util.writePageHeader(header, scratch))
    val codec = if (storedSize < plainSize) CompressionCodec.LZ4_RAW else CompressionCodec.UNCOMPRESSED
    chunks.add(new ColumnChunk(0).setMeta_data(new ColumnMetaData(
          Type.findByValue(primitive.physical),
          Arrays.asList(encoding, Encoding.RLE),
          Arrays.asList(primitive.path: _*),
          codec,
          slots,
          headerSize + plainSize,
          headerSize + storedSize,
          offset
        )))
  }

  def endBlock(rows: Int, end: Int): Unit = {
    val start = chunks.get(0).meta_data.data_page_offset
    val plainBytes = chunks.stream().mapToLong(_.meta_data.total_uncompressed_size).sum()
    file.addToRow_groups(
      new RowGroup(chunks, plainBytes, rows).setFile_offset(start).setTotal_compressed_size(end - start))
    file.num_rows += rows
    chunks = new ArrayList[ColumnChunk]
  }

  /** With its length and the closing magic. */
  def appendTo(leaf: Out): Unit = leaf.fixed32(append(leaf)(Util.writeFileMetaData(file, scratch)))
    .fixed32(LeafFooter.Magic)

  private def append(leaf: Out)(write: => Unit): Int = {
    scratch.reset()
    write
    leaf.raw(scratch.toByteArray, 0, scratch.size)
    scratch.size
  }
}

private[lakedex] object LeafFooter {

  /** "PAR1". */
  final val Magic = 0x31524150
}
