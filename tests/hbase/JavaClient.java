import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Puts lines of `row,family,qualifier,value` in hex into one table, prints another in that form,
 * and then prints some values as Bytes encodes them.
 */
public class JavaClient {
  public static void main(String[] tables) throws Exception {
    try (Connection hbase = ConnectionFactory.createConnection();
        BufferedMutator target = hbase.getBufferedMutator(TableName.valueOf(tables[0]))) {
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
      for (String line; (line = input.readLine()) != null; ) {
        String[] hex = line.split(",", -1);
        Put put = new Put(Bytes.fromHex(hex[0]));
        target.mutate(
            put.addColumn(Bytes.fromHex(hex[1]), Bytes.fromHex(hex[2]), Bytes.fromHex(hex[3])));
      }
      for (Result row : hbase.getTable(TableName.valueOf(tables[1])).getScanner(new Scan())) {
        for (Cell cell : row.rawCells()) {
          print(
              row.getRow(),
              CellUtil.cloneFamily(cell),
              CellUtil.cloneQualifier(cell),
              CellUtil.cloneValue(cell));
        }
      }
    }
    print(
        Bytes.toBytes((short) -2),
        Bytes.toBytes(1 << 30),
        Bytes.toBytes(Long.MIN_VALUE),
        Bytes.toBytes(1.5f),
        Bytes.toBytes(-0.1),
        Bytes.toBytes(true),
        Bytes.toBytes(new BigDecimal("-1.28")),
        Bytes.toBytes(new BigDecimal("1.28E+40")));
  }

  static void print(byte[]... fields) {
    String[] hex = new String[fields.length];
    java.util.Arrays.setAll(hex, n -> Bytes.toHex(fields[n]));
    System.out.println(String.join(",", hex));
  }
}
