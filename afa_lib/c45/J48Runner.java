import java.io.BufferedReader;
import java.io.FileReader;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import weka.classifiers.trees.J48;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Utils;

/** Runs Weka's J48 for weka.py. Usage: "predict TRAIN TEST ..." or "refit TRAIN CELLS ...", all ARFF files. */
public class J48Runner {
    public static void main(String[] args) throws Exception {
        try (PrintWriter out = new PrintWriter(System.out)) {
            Instances[] tables = new Instances[args.length - 1];
            for (int k = 0; k < tables.length; k++) tables[k] = read(args[k + 1]);
            if (args[0].equals("refit")) timeRefits(tables, out);
            else for (int k = 0; k < tables.length; k += 2) predict(tables[k], tables[k + 1], out);
        }
    }

    static Instances read(String path) throws Exception {
        try (BufferedReader reader = new BufferedReader(new FileReader(path))) {
            Instances table = new Instances(reader);
            table.setClassIndex(table.numAttributes() - 1);
            return table;
        }
    }

    static J48 fit(Instances train) throws Exception {
        J48 tree = new J48();
        tree.setUseLaplace(true);
        tree.buildClassifier(train);
        return tree;
    }

    static void predict(Instances train, Instances test, PrintWriter out) throws Exception {
        J48 tree = fit(train);
        for (int i = 0; i < test.numInstances(); i++)
            for (double p : tree.distributionForInstance(test.instance(i))) out.print(p + " ");
        out.println();
    }

    /**
     * Prints each problem's accuracies, then the CPU seconds of its fastest pass. The JIT compiler takes
     * thousands of fits to settle, so all are run again until three rounds in a row have each saved under 2%.
     */
    static void timeRefits(Instances[] tables, PrintWriter out) throws Exception {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        double[][] accuracies = new double[tables.length / 2][];
        double[] best = new double[accuracies.length];
        Arrays.fill(best, Double.POSITIVE_INFINITY);
        for (int steady = 0; steady < 3; ) {
            double before = Arrays.stream(best).sum();
            for (int k = 0; k < best.length; k++) {
                long start = clock.getCurrentThreadCpuTime();
                accuracies[k] = refit(tables[2 * k], tables[2 * k + 1]);
                best[k] = Math.min(best[k], (clock.getCurrentThreadCpuTime() - start) / 1e9);
            }
            steady = Arrays.stream(best).sum() < 0.98 * before ? 0 : steady + 1;
        }
        for (int k = 0; k < best.length; k++) {
            for (double accuracy : accuracies[k]) out.print(accuracy + " ");
            out.println(best[k]);
        }
    }

    /** The training accuracy under each (row, feature, value). */
    static double[] refit(Instances train, Instances cells) throws Exception {
        double[] accuracies = new double[cells.numInstances()];
        for (int k = 0; k < accuracies.length; k++) {
            Instance cell = cells.instance(k), row = train.instance((int) cell.value(0));
            row.setValue((int) cell.value(1), cell.value(2));
            J48 tree = fit(train);
            int right = 0;
            for (int i = 0; i < train.numInstances(); i++)
                if (Utils.maxIndex(tree.distributionForInstance(train.instance(i))) == train.instance(i).classValue()) right++;
            accuracies[k] = (double) right / train.numInstances();
            row.setMissing((int) cell.value(1));
        }
        return accuracies;
    }
}
