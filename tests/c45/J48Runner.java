import java.io.BufferedReader;
import java.io.FileReader;
import java.io.PrintWriter;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Runs Weka's J48 for test_against_weka.py. The arguments are pairs of ARFF files: TRAIN TEST ... */
public class J48Runner {
    public static void main(String[] args) throws Exception {
        try (PrintWriter out = new PrintWriter(System.out)) {
            for (int k = 0; k < args.length; k += 2) predict(read(args[k]), read(args[k + 1]), out);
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
}
